#!/bin/sh
# Usage: packages.sh build|test|dist|wayland|windows|drivers
# Installs the missing system packages on Debian and Ubuntu. Elsewhere it lists them.
set -eu

compilers="g++ pkg-config"
opengl="libgl-dev libegl-dev libgl1-mesa-dri libegl-mesa0"
glfw="libx11-dev libxcursor-dev libxi-dev libxinerama-dev libxrandr-dev libxxf86vm-dev"
shaders="glslang-dev spirv-tools libvulkan-dev"
gltf="libdraco-dev libmeshoptimizer-dev"
build="$compilers $opengl $glfw $shaders $gltf"
test="$build mesa-vulkan-drivers vulkan-validationlayers xvfb xdotool x11-apps"
wayland="libwayland-dev libxkbcommon-dev"

case ${1:-} in
build) wanted=$build ;;
test) wanted=$test ;;
dist) wanted="$build $wayland dpkg-dev" ;;
wayland) wanted="$build $wayland" ;;
windows) wanted="$build g++-mingw-w64-x86-64-posix cmake make python3 dpkg-dev zip" ;;
drivers) wanted="$test $wayland weston wine wine64 xauth jq" ;;
*)
	echo "usage: $0 build|test|dist|wayland|windows|drivers" >&2
	exit 2
	;;
esac

have() { command -v "$1" >/dev/null; }

require_go() {
	# Go 1.21 and later fetch the toolchain that go.mod asks for.
	case $(go env GOVERSION 2>/dev/null) in
	"" | go1.? | go1.?.* | go1.1? | go1.1?.* | go1.20*)
		echo "Kiln needs Go 1.26 or later on the PATH." >&2
		exit 1
		;;
	esac
}
require_go

if ! have apt-get || ! have dpkg-query; then
	echo "Kiln needs this system's equivalents of these Debian packages (see docs/getting-started.md):"
	echo "  $wanted"
	exit 0
fi

missing=
for package in $wanted; do
	dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q ' installed$' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" != 0 ]; then
	if ! have sudo; then
		echo "Packages are missing. As root, run: apt-get install$missing" >&2
		exit 1
	fi
	as_root=sudo
fi
apt_get() {
	$as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 "$@" </dev/null >/dev/null
}

echo "Installing the missing system packages${as_root:+ with sudo}:$missing"
# One unreachable source is no reason to give up on the others.
apt_get update || true
# shellcheck disable=SC2086 # a list of words
apt_get install -y --no-install-recommends $missing
