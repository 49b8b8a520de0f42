#!/usr/bin/env bash
# Usage: dist.sh VERSION
# Builds dist/kiln-viewer_VERSION_linux_ARCH.tar.gz and dist/kiln-viewer_VERSION_ARCH.deb.
# Both link to this system's libraries, so they are for this release of it.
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

stage() {
	go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$usr/bin/viewer" ./cmd/viewer

	local share=$usr/share
	mkdir -p "$share"/{bash-completion/completions,zsh/vendor-completions,fish/vendor_completions.d,"doc/$package"}
	"$usr/bin/viewer" completion bash >"$share/bash-completion/completions/viewer"
	"$usr/bin/viewer" completion zsh >"$share/zsh/vendor-completions/_viewer"
	"$usr/bin/viewer" completion fish >"$share/fish/vendor_completions.d/viewer.fish"
	local file
	for file in README.md LICENSE* docs; do
		[[ ! -e $file ]] || cp -R "$file" "$share/doc/$package/"
	done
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
	linked=$(cd "$work" && dpkg-shlibdeps --warnings=0 -O "$usr/bin/viewer")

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
stage
make_archive
if command -v dpkg-shlibdeps >/dev/null; then
	make_deb
else
	echo "There is no dpkg-shlibdeps here, so no .deb was made." >&2
fi
