#!/bin/sh
# Usage: demo.sh VIEWER
# Shows the demo in a window or, with no display, renders it beside VIEWER.
set -eu
viewer=$1

if [ -n "${DISPLAY:-}" ] || [ "$(uname)" != Linux ]; then
	exec "$viewer"
fi
picture=$(cd "$(dirname "$viewer")" && pwd)/demo.png
echo "There is no display, so the demo goes to a picture." >&2
"$viewer" render demo:materials -o "$picture" >&2
echo "$picture"
