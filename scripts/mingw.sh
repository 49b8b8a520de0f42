#!/usr/bin/env bash
# Usage: mingw.sh COMMAND...
# Runs a go command that cross-compiles for Windows and links statically. The first
# time, it builds the C++ libraries from this system's source packages.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)

prefix=${KILN_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kiln-tools}/mingw
target=x86_64-w64-mingw32
export CC=$target-gcc-posix CXX=$target-g++-posix

# fetch_sources keeps apt's lists to itself, since few systems list source packages.
fetch_sources() {
	mkdir -p apt/lists/partial apt/parts
	local file
	for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
		[[ ! -f $file ]] || sed -E 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"apt/parts/${file##*/}"
	done
	local apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/apt/parts"
		-o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt" -o APT::Sandbox::User="$(id -un)")
	"${apt[@]}" update || true # one source without them is no reason to give up on the others
	"${apt[@]}" source glslang meshoptimizer draco
}

build_glslang() {
	cmake -S glslang-*/ -B build -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG -w" \
		-DCMAKE_INSTALL_PREFIX="$PWD/glslang" -DBUILD_SHARED_LIBS=OFF -DBUILD_EXTERNAL=OFF \
		-DENABLE_OPT=OFF -DENABLE_HLSL=OFF -DENABLE_GLSLANG_BINARIES=OFF -DENABLE_SPVREMAPPER=OFF -DENABLE_CTEST=OFF -DENABLE_PCH=OFF
	cmake --build build --parallel "$(nproc)" --target install
	cp -R glslang/include/glslang "$prefix/include/"
	# Each version splits its archives differently. Kiln names MSYS2's, so one holds all and the rest are empty.
	find build -name '*.obj' -not -path 'build/CMakeFiles/*' -exec $target-ar qcs "$prefix/lib/libglslang.a" {} +
	local name
	for name in SPIRV SPIRV-Tools SPIRV-Tools-opt; do $target-ar rc "$prefix/lib/lib$name.a"; done
}

# archive NAME FLAG... compiles the files on standard input as one, which is several times quicker.
archive() {
	sed 's/.*/#include "&"/' >"$1.cc"
	$CXX -std=c++17 -O2 -DNDEBUG -w -Wa,-mbig-obj -I"$prefix/include" "${@:2}" -c "$1.cc"
	$target-ar rcs "$prefix/lib/lib$1.a" "$1.o"
}

build_meshoptimizer() {
	cp meshoptimizer-*/src/meshoptimizer.h "$prefix/include/"
	$CXX -O2 -DNDEBUG -c meshoptimizer-*/src/*.cpp
	$target-ar rcs "$prefix/lib/libmeshoptimizer.a" ./*.o
}

build_draco_decoder() {
	cp -R draco-*/src/draco "$prefix/include/"
	grep -v TRANSCODER /usr/include/draco/draco_features.h >"$prefix/include/draco/draco_features.h"
	find "$prefix"/include/draco/{attributes,compression,core,mesh,metadata,point_cloud} -name '*.cc' \
		-not -name '*test*' -not -name '*encod*' | sort | archive draco
	printf 'Name: draco\nDescription: decoder\nVersion: 1\nLibs: -ldraco\n' >"$prefix/lib/pkgconfig/draco.pc"
}

if [[ ! -e $prefix/built ]]; then
	"$scripts/packages.sh" windows >&2
	echo "Building glslang, meshoptimizer and Draco for Windows in $prefix, which takes some minutes" >&2
	rm -rf "$prefix"
	mkdir -p "$prefix"/{include,lib/pkgconfig,work}
	(
		cd "$prefix/work"
		fetch_sources
		build_meshoptimizer
		build_draco_decoder
		build_glslang
		cp -R /usr/include/{vulkan,vk_video} "$prefix/include/"
	) >"$prefix/log"
	rm -rf "$prefix/work"
	touch "$prefix/built"
fi

export GOOS=windows GOARCH=amd64 CGO_ENABLED=1 PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
export CGO_CPPFLAGS=-I$prefix/include CGO_CFLAGS=-O2 CGO_CXXFLAGS=-O2 CGO_LDFLAGS="-L$prefix/lib -static"
exec "$@"
