# The scripts do the work; each begins with a description.

VERSION ?= $(shell scripts/version.sh)

.PHONY: run build wayland test test-drivers lint figures api dist clean

# Show the demo: in a window, or with no display as a picture.
ifeq ($(DISPLAY)$(if $(WAYLAND_DISPLAY),,none),)
run: wayland
	@bin/viewer-wayland
else
run: build
	@scripts/demo.sh bin/viewer
endif

build:
	@scripts/packages.sh build
	go build -ldflags "-X main.version=$(VERSION)" -o bin/viewer ./cmd/viewer

# GLFW is built for one window system, so Wayland without XWayland needs a viewer of its own.
wayland:
	@scripts/packages.sh wayland
	go build -tags wayland -ldflags "-X main.version=$(VERSION)" -o bin/viewer-wayland ./cmd/viewer

# All that CI checks, but for Mesa 26.
test:
	@scripts/check.sh format types lint tests

# Seven drivers, Wayland and Wine, or those in PLATFORMS.
test-drivers:
	@scripts/test-drivers.sh $(PLATFORMS)

lint:
	@scripts/check.sh format types lint

# Measure anew, and rewrite the tables and the plot of the docs. OGRE names Ogre-Next's benchmark program.
figures: build
	go run ./internal/figures

# At a release: freeze the exported API and the examples, in api/. Say which, as in RELEASE=v2.
api:
	go test ./internal/projecttest -run 'TestAPI$$' -release=$(or $(RELEASE),$(error RELEASE is not set))
	find examples -mindepth 2 -type f | LC_ALL=C sort | xargs sha256sum >api/examples.sha256

# A .tar.gz and a .deb in dist/, or with GOOS=windows a .zip.
dist:
	@scripts/packages.sh dist
	@scripts/dist.sh $(VERSION)

clean:
	rm -rf bin dist
