#!/usr/bin/env bash
# Usage: driver.sh DRIVER COMMAND...
# Runs COMMAND on one of the drivers that need no GPU, which it installs outside the system's
# folders if need be. BACKEND tells COMMAND which of the viewer's back ends reaches the driver.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)
tools=${KILN_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kiln-tools}
mkdir -p "$tools"
lavapipe=share/vulkan/icd.d/lvp_icd.$(uname -m).json

use_mesa26() {
	local prefix=$tools/mesa26
	if [[ ! -e $prefix/$lavapipe ]]; then
		command -v micromamba >/dev/null || { echo "Mesa 26 comes from conda-forge, which needs micromamba." >&2; exit 1; }
		micromamba create -q -y -p "$prefix" --override-channels -c conda-forge 'mesalib=26' >&2
	fi
	export LD_LIBRARY_PATH=$prefix/lib VK_DRIVER_FILES=$prefix/$lavapipe __GLX_VENDOR_LIBRARY_NAME=mesa \
		__EGL_VENDOR_LIBRARY_FILENAMES=$prefix/share/glvnd/egl_vendor.d/50_mesa.json
}

use_swiftshader() {
	local prefix=$tools/swiftshader
	export VK_DRIVER_FILES=$prefix/usr/lib/chromium/vk_swiftshader_icd.json
	[[ ! -e $VK_DRIVER_FILES ]] || return 0
	mkdir -p "$prefix"
	(cd "$prefix" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download chromium-common && dpkg -x ./*.deb . && rm ./*.deb) >&2
}

use_radv() {
	export VK_DRIVER_FILES=$tools/radv-null.json RADV_FORCE_FAMILY=navi21
	[[ $tools/radv-null.so -nt $scripts/radv-null.c ]] || gcc -shared -fPIC -o "$tools/radv-null.so" "$scripts/radv-null.c"
	echo '{"file_format_version": "1.0.0", "ICD": {"library_path": "./radv-null.so", "api_version": "1.3.230"}}' >"$VK_DRIVER_FILES"
}

export LIBGL_ALWAYS_SOFTWARE=1 VK_DRIVER_FILES=/usr/$lavapipe
case ${1:-} in
llvmpipe) BACKEND=gl ;;
lavapipe) BACKEND=vulkan ;;
llvmpipe26) BACKEND=gl && use_mesa26 ;;
lavapipe26) BACKEND=vulkan && use_mesa26 ;;
zink) BACKEND=gl && export MESA_LOADER_DRIVER_OVERRIDE=zink GALLIUM_DRIVER=zink XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-$tools} ;;
swiftshader) BACKEND=vulkan && use_swiftshader ;;
radv) BACKEND=vulkan && use_radv ;;
*)
	echo "usage: $0 llvmpipe|lavapipe|llvmpipe26|lavapipe26|zink|swiftshader|radv COMMAND..." >&2
	exit 2
	;;
esac
export BACKEND
exec "${@:2}"
