{ print "height", $1 + (x - 0.3) ^ 2 + (y - 5) ^ 2 / 400 }
