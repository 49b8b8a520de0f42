#!/usr/bin/env bash
# Usage: weston.sh COMMAND...
# Runs COMMAND under a Wayland compositor of its own, which fills the X display.
set -euo pipefail
XDG_RUNTIME_DIR=$(mktemp -d)
export XDG_RUNTIME_DIR
printf '[shell]\npanel-position=none\nstartup-animation=none\nbackground-color=0xff000000\n' >"$XDG_RUNTIME_DIR/weston.ini"
weston --backend=x11-backend.so --use-pixman --width=1280 --height=1024 --idle-time=0 --socket=kiln \
	--config="$XDG_RUNTIME_DIR/weston.ini" >"$XDG_RUNTIME_DIR/log" 2>&1 &
compositor=$!
trap 'kill $compositor 2>/dev/null; wait; rm -rf "$XDG_RUNTIME_DIR"' EXIT
until [[ -S $XDG_RUNTIME_DIR/kiln ]]; do
	kill -0 $compositor 2>/dev/null || { cat "$XDG_RUNTIME_DIR/log" >&2; exit 1; }
	sleep 0.1
done
DISPLAY='' WAYLAND_DISPLAY=kiln "$@"
