#!/usr/bin/env bash
# Usage: dist.sh VERSION
# Builds dist/kiln-viewer_VERSION_linux_ARCH.tar.gz and dist/kiln-viewer_VERSION_ARCH.deb.
# Both link to this system's libraries, so they are for this release of it.
# With GOOS=windows it builds dist/kiln-viewer_VERSION_windows_amd64.zip instead.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

version=${1:?usage: dist.sh VERSION}
package=kiln-viewer
dist=$PWD/dist
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/$package # where dpkg-shlibdeps expects it
usr=$root/usr

build=(go build -trimpath -ldflags "-s -w -X main.version=$version")

copy_manual() {
	local file
	for file in README.md LICENSE* docs; do
		[[ ! -e $file ]] || cp -R "$file" "$1/"
	done
}

stage() {
	"${build[@]}" -o "$usr/bin/viewer" ./cmd/viewer
	[[ $(go env GOOS) != linux ]] || "${build[@]}" -tags wayland -o "$usr/bin/viewer-wayland" ./cmd/viewer

	local share=$usr/share
	mkdir -p "$share"/{bash-completion/completions,zsh/vendor-completions,fish/vendor_completions.d,"doc/$package"}
	"$usr/bin/viewer" completion bash >"$share/bash-completion/completions/viewer"
	"$usr/bin/viewer" completion zsh >"$share/zsh/vendor-completions/_viewer"
	"$usr/bin/viewer" completion fish >"$share/fish/vendor_completions.d/viewer.fish"
	copy_manual "$share/doc/$package"
}

make_zip() {
	local name=${package}_${version}_windows_amd64 library
	scripts/mingw.sh "${build[@]}" -o "$work/$name/viewer.exe" ./cmd/viewer
	copy_manual "$work/$name"
	mkdir "$work/$name/licenses"
	for library in glslang libdraco libmeshoptimizer; do # which are linked in
		cp "/usr/share/doc/$library-dev/copyright" "$work/$name/licenses/$library.txt"
	done
	rm -f "$dist/$name.zip"
	(cd "$work" && zip -qr "$dist/$name.zip" "$name")
	echo "$dist/$name.zip"
}

make_archive() {
	local name
	name=${package}_${version}_$(go env GOOS)_$(go env GOARCH)
	cp -R "$usr" "$work/$name"
	tar -C "$work" --owner=0 --group=0 -czf "$dist/$name.tar.gz" "$name"
	echo "$dist/$name.tar.gz"
}

make_deb() {
	local architecture linked
	architecture=$(dpkg --print-architecture)
	mkdir "$root/DEBIAN"
	printf 'Source: %s\n\nPackage: %s\nArchitecture: any\n' $package $package >"$work/debian/control"
	linked=$(cd "$work" && dpkg-shlibdeps --warnings=0 -O "$usr"/bin/*)

	# dpkg-shlibdeps cannot see what is opened at run time: the drivers, Vulkan's
	# loader, and the X extensions that GLFW uses.
	local opened="libgl1-mesa-dri, libvulkan1, libxcursor1, libxi6, libxinerama1, libxrandr2"
	cat >"$root/DEBIAN/control" <<-END
		Package: $package
		Version: $version
		Architecture: $architecture
		Maintainer: ${MAINTAINER:-$(git log -1 --format='%an <%ae>' 2>/dev/null || echo Kiln)}
		Installed-Size: $(du -sk "$usr" | cut -f1)
		Depends: ${linked#shlibs:Depends=}, $opened
		Recommends: mesa-vulkan-drivers | vulkan-icd
		Section: graphics
		Priority: optional
		Description: glTF viewer whose frames do not stall on shader compilation
		 The viewer of the Kiln renderer shows glTF 2.0 scenes in a window or renders
		 them with no display, on OpenGL or Vulkan, and looks after shader caches.
	END
	local file=$dist/${package}_${version}_$architecture.deb
	dpkg-deb --root-owner-group --build "$root" "$file" >/dev/null
	echo "$file"
}

mkdir -p "$dist"
if [[ ${GOOS:-} == windows ]]; then
	make_zip
	exit
fi
stage
make_archive
if command -v dpkg-shlibdeps >/dev/null; then
	make_deb
else
	echo "There is no dpkg-shlibdeps here, so no .deb was made." >&2
fi
