#!/bin/sh
# check.sh INSTANCE SOLUTION. No cost is below the instance's size.
read size < "$1"
read cost < "$2"
[ "$cost" -ge "$size" ] || exit 1
echo "$cost"
