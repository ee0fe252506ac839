"""Making what a program needs before it can run, off every clock."""
