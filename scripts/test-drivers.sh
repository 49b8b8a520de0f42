#!/usr/bin/env bash
# Usage: test-drivers.sh [PLATFORM...]
# Tests Kiln on the drivers and systems that need no GPU, or on the named ones. CHECKS may
# name some of the checks, and ACTS some of the acts of "viewer bench stutter". Times are
# printed and never judged. Programs and logs go to bin/drivers.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
scripts=$PWD/scripts out=$PWD/bin/drivers
[[ $# -gt 0 ]] || set -- llvmpipe lavapipe llvmpipe26 lavapipe26 zink swiftshader radv wayland wine
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
declare -A package=([gl]=opengl [vulkan]=vulkan)

# Each check gets $backend, $viewer, the command ${on[@]} that runs a program, and a folder of its own.

check_conformance() {
	local tests='^Test(Conformance|(Sizes|FirstDraws)CompileNothing)$'
	[[ -z $exe ]] || tests='^TestConformance$' # Windows cannot see what Mesa compiles.
	"${on[@]}" "$out/${package[$backend]}.test$exe" -test.run "$tests" >&2
}

check_stalls() {
	"${on[@]}" "$viewer" bench stutter --backend "$backend" --size 160x90 --msaa 1 --plot '' --json ${ACTS:+--acts "$ACTS"} >figures || return
	cat figures >&2
	jq -r '[.benchmarks[].figures[] | select(.case | test("^fallback$|160x90"))]
		| map(select(.median > 0 and (.name | test("^(items_skipped|frames_that_waited)$")))) as $broken
		| if $broken != [] then error($broken | map("\(.case): \(.name) \(.median)") | join("; ")) else . end
		| (map(select(.name == "frames_that_got_worse").median) | add) as $worse
		| map(select(.name == "worst_frame_ms")) | max_by(.median)
		| "worst frame \(.median | round) ms, in \(.case); \($worse) frames got worse"' figures
}

check_warm() {
	local flags=(demo:streaming --backend "$backend" --size 160x90 --msaa 1 --policy fallback --cache kiln)
	"${on[@]}" "$viewer" warmup "${flags[@]}" >&2 &&
		"${on[@]}" "$viewer" render "${flags[@]}" --frames 360 --realtime --require-warm=strict --stats stats -o picture.png >&2 &&
		jq -r '"worst frame \(.frames[1:] | map(.ms) | max | round) ms, \(.slow_first_draws) slow first draws"' stats
}

check_window() {
	BACKEND=$backend "$out/window.test" -test.run '^TestCommand$' "${window[@]}" "$viewer" >&2
}

# Mesa's own cache would hide a pipeline that Kiln's had lost.
check_shards() {
	export MESA_SHADER_CACHE_DISABLE=true
	local shard flags=(demo:materials --backend "$backend")
	for shard in 0 1 2; do
		"${on[@]}" "$viewer" warmup "${flags[@]}" --shard $shard/3 --cache shard$shard >&2 || return
	done
	"${on[@]}" "$viewer" cache merge --cache merged shard? >&2 &&
		"${on[@]}" "$viewer" warmup "${flags[@]}" --cache merged --stats stats >&2 &&
		jq -r '"\(.psos.restored) of \(.psos.total) PSOs restored, driver cache \(.driver_cache)" as $said
			| if .psos.built > 0 or .driver_cache.misses != 0 or .driver_cache.hits < 1 then error($said) else $said end' stats
}

# What Windows does differently: its clock, a model on a share, and replacing the cache's files.
check_system() {
	"${on[@]}" "$out/clock.test$exe" >&2 || return
	local drives
	drives=${KILN_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kiln-tools}/wine/dosdevices
	mkdir -p "$drives/unc/kiln" && ln -sfn "$PWD" "$drives/unc/kiln/share"
	printf '\0\0\0\0\0\0\0\0\0\0\0\0\0\0\200\77\0\0\0\0\0\0\0\0\0\0\0\0\0\0\200\77\0\0\0\0' >triangle.bin
	echo '{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
		"accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]}],
		"bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"uri": "triangle.bin", "byteLength": 36}]}' >triangle.gltf
	"${on[@]}" "$viewer" render '\\kiln\share\triangle.gltf' --backend "$backend" --size 32x32 --cache kiln -o picture.png >&2 &&
		"${on[@]}" "$viewer" cache prune --cache kiln >&2 &&
		"${on[@]}" "$viewer" cache verify --cache kiln >&2
}

failed=0

# run NAME CHECK... prints a line for each check.
run() {
	local check verdict said log
	for check in "${@:2}"; do
		[[ " ${CHECKS:-$check} " == *" $check "* ]] || continue
		verdict=ok log=$out/$1-$check.log
		said=$(cd "$(mktemp -d -p "$scratch")" && MESA_SHADER_CACHE_DIR=$PWD/mesa "check_$check" 2>"$log") || verdict=FAIL said=$log failed=1
		printf '%-4s  %-14s  %-11s  %s\n' $verdict "$1" "$check" "$said"
	done
}

"$scripts/packages.sh" drivers &&
	go build -o "$out/viewer" ./cmd/viewer &&
	go test -c -o "$out/" ./gpu/opengl ./gpu/vulkan &&
	go test -c -o "$out/" -tags drivers ./cmd/viewer/internal/window || exit

for platform in "$@"; do
	exe='' viewer=$out/viewer
	case $platform in
	wayland)
		viewer=$out/viewer-wayland
		go build -tags wayland -o "$viewer" ./cmd/viewer || exit
		for driver in llvmpipe:gl lavapipe:vulkan; do
			backend=${driver#*:} window=("$scripts/driver.sh" "${driver%:*}" "$scripts/weston.sh")
			on=(xvfb-run -a "${window[@]}")
			run "wayland-$backend" conformance stalls window
		done
		;;
	wine)
		exe=.exe viewer=$out/viewer.exe
		"$scripts/mingw.sh" go build -o "$viewer" ./cmd/viewer &&
			"$scripts/mingw.sh" go test -c -vet=off -o "$out/" ./gpu/opengl ./gpu/vulkan ./internal/clock || exit
		for driver in llvmpipe:gl lavapipe:vulkan; do
			backend=${driver#*:} window=("$scripts/driver.sh" "${driver%:*}" "$scripts/wine.sh")
			on=(xvfb-run -a "${window[@]}")
			run "wine-$backend" conformance stalls window system
		done
		;;
	*)
		on=("$scripts/driver.sh" "$platform") window=("${on[@]}")
		backend=$("${on[@]}" printenv BACKEND) || exit
		if [[ $platform == radv ]]; then # It compiles, but draws nothing.
			run radv shards
		else
			run "$platform" conformance stalls warm window
		fi
		;;
	esac
done
exit $failed
