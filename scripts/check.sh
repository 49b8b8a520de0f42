#!/usr/bin/env bash
# Usage: check.sh format|types|lint|tests|mesa26...
# Installs what the checks need, then runs them in order.
set -euo pipefail
cd "$(dirname "$0")/.."

linter_version=2.12.2
linter_prefix=$PWD/bin/golangci-lint-$linter_version
linter=$linter_prefix/bin/golangci-lint

# These build without cgo, for every system.
portable=(. ./assets ./compositor/... ./diskcache ./execgraph/... ./gpu ./gpu/null
	./hlms/... ./pso ./renderqueue ./scene ./shaders)

# The cgo packages take minutes to compile. With -race on every command that
# needs them, that happens once. Their C only passes calls on, and needs no optimising.
shared_flags="$(go env GOFLAGS 2>/dev/null || true) -race -gcflags=all=-dwarf=false"
export CGO_CFLAGS=${CGO_CFLAGS:--O0} CGO_CXXFLAGS=${CGO_CXXFLAGS:--O0}

scratch=$(mktemp -d)
trap 'wait; rm -rf "$scratch"' EXIT

announce() { printf '== %s (at %d s)\n' "$1" "$SECONDS"; }

install_linter() {
	if command -v micromamba >/dev/null; then # Seconds, where building it takes minutes.
		micromamba create -q -y -p "$linter_prefix" --override-channels -c conda-forge "golangci-lint=$linter_version"
		return
	fi
	echo "Building golangci-lint $linter_version into bin/"
	CGO_ENABLED=0 GOBIN=$linter_prefix/bin go install -ldflags=-s -gcflags=all=-dwarf=false \
		"github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$linter_version" 2>&1 |
		sed '/^go: downloading/d'
}

check_format() {
	local files
	files=$("$(go env GOROOT)/bin/gofmt" -l .)
	if [[ -n $files ]]; then
		printf 'These files need gofmt:\n%s\n' "$files" >&2
		return 1
	fi
}

check_types() {
	GOFLAGS=$shared_flags go vet ./...
	local target
	for target in linux/amd64 windows/amd64 darwin/arm64; do
		CGO_ENABLED=0 GOOS=${target%/*} GOARCH=${target#*/} go build -gcflags=all=-dwarf=false "${portable[@]}"
	done
}

check_lint() {
	[[ -x $linter ]] || install_linter
	GOFLAGS=$shared_flags "$linter" run --allow-parallel-runners
}

check_tests() {
	# Mesa would otherwise offer GL 4.5, and remember shaders from earlier runs.
	MESA_GL_VERSION_OVERRIDE=4.1 MESA_SHADER_CACHE_DIR=$scratch KILN_GPU_DEBUG=1 \
		GOFLAGS=$shared_flags go test -count=1 -vet=off -timeout 15m ./...
}

# The same flags as above, so that the tests are only linked again.
check_mesa26() {
	wait "$mesa_job"
	GOFLAGS=$shared_flags scripts/driver.sh lavapipe26 \
		go test -count=1 -vet=off -run '^Test(Conformance|(Sizes|FirstDraws)CompileNothing)$' ./gpu/opengl ./gpu/vulkan
}

announce "packages and tools"
if [[ " $* " == *" mesa26 "* ]]; then
	scripts/driver.sh lavapipe26 true &
	mesa_job=$!
fi
scripts/packages.sh test
go mod download

for check in "$@"; do
	announce "$check"
	"check_$check"
done
announce "passed"
