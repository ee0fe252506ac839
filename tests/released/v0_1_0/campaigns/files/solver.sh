#!/bin/sh
# solver.sh INSTANCE SEED STEP SOLUTION. It notes each call in $CALLS, and hangs after $HOLD of them.
echo call >> "${CALLS:-/dev/null}"
[ -z "$HOLD" ] || [ "$(wc -l < "$CALLS")" -le "$HOLD" ] || sleep 300
read size < "$1"
cost=$((size + 4 * $3 + (size * 7 + $2 * 13 + $3 * size * 11) % 17))
echo "$cost" > "$4"
echo "$cost"
