#!/bin/sh
# Prints the checkout's version, in a form that dpkg accepts and sorts rightly:
# 1.2.0 at the tag v1.2.0, 1.2.0+3.gabc1234 three commits later.
set -eu
cd "$(dirname "$0")/.."

if [ ! -e .git ] || ! git rev-parse HEAD >/dev/null 2>&1; then
	echo 0.0.0
elif described=$(git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null); then
	echo "$described" | sed -E 's/^v//; s/-([0-9]+)-g/+\1.g/; s/-dirty$/+dirty/; s/-/~/g'
else
	echo "0.0.0+$(git rev-list --count HEAD).g$(git describe --always --exclude '*' --dirty=+dirty)"
fi
