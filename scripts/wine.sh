#!/usr/bin/env bash
# Usage: wine.sh PROGRAM.exe ARGUMENT...
# Runs a Windows program on the X display, in a Wine prefix of Kiln's own.
set -euo pipefail
export WINEPREFIX=${KILN_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kiln-tools}/wine
export WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='

if [[ ! -e $WINEPREFIX/ready ]]; then
	mkdir -p "$WINEPREFIX"
	wineboot --init >&2
	# Go's runtime needs ProcessPrng, which Wine 8 lacks.
	library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
	[[ -e $library ]] || x86_64-w64-mingw32-gcc-posix -shared -o "$library" -x c - -ladvapi32 <<-END
		char SystemFunction036(void *, unsigned);
		int ProcessPrng(void *data, unsigned long long size) { return SystemFunction036(data, size); }
	END
	touch "$WINEPREFIX/ready"
fi
# The server would outlive the display, and keep it for the next program.
trap 'wineserver --wait' EXIT
wine "$@"
