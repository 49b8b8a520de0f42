# The scripts do the work; each begins with a description.

VERSION ?= $(shell scripts/version.sh)

.PHONY: run build test lint api dist clean

# Show the demo: in a window, or with no display as a picture.
run: build
	@scripts/demo.sh bin/viewer

build:
	@scripts/packages.sh build
	go build -ldflags "-X main.version=$(VERSION)" -o bin/viewer ./cmd/viewer

# Everything that CI checks.
test:
	@scripts/check.sh format types lint tests

lint:
	@scripts/check.sh format types lint

# At a release: freeze the exported API and the examples, in api/.
api:
	go test ./internal/projecttest -run 'TestAPI$$' -release
	find examples -mindepth 2 -type f | LC_ALL=C sort | xargs sha256sum >api/examples.sha256

# A .tar.gz and a .deb, in dist/.
dist:
	@scripts/packages.sh dist
	@scripts/dist.sh $(VERSION)

clean:
	rm -rf bin dist
