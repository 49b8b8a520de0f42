//go:build wayland && linux

package window

/*
#cgo LDFLAGS: -lwayland-client
#include <string.h>
#include <wayland-client.h>

static void announced(void *seats, struct wl_registry *registry, uint32_t name, const char *interface, uint32_t version) {
	*(int *)seats += strcmp(interface, "wl_seat") == 0;
}
static void withdrawn(void *seats, struct wl_registry *registry, uint32_t name) {}

// countSeats returns -1 if it cannot connect.
static int countSeats(void) {
	static const struct wl_registry_listener listener = {announced, withdrawn};
	struct wl_display *display = wl_display_connect(NULL);
	if (!display) return -1;
	int seats = 0;
	struct wl_registry *registry = wl_display_get_registry(display);
	wl_registry_add_listener(registry, &listener, &seats);
	wl_display_roundtrip(display);
	wl_registry_destroy(registry);
	wl_display_disconnect(display);
	return seats;
}
*/
import "C"

import (
	"errors"
	"os"
)

const (
	displayVariable = "WAYLAND_DISPLAY"
	// Wayland does not tell a window where it is.
	knowsPositions = false
)

func findDisplay() error {
	switch {
	case os.Getenv("WAYLAND_SOCKET") != "": // It serves one connection, which is GLFW's.
	case os.Getenv(displayVariable) == "" && os.Getenv("DISPLAY") != "":
		return errors.New("this build needs Wayland, and WAYLAND_DISPLAY is not set; on X11 use viewer")
	case os.Getenv(displayVariable) == "":
		return errors.New("there is no display, since WAYLAND_DISPLAY is not set")
	case C.countSeats() == 0: // GLFW would crash.
		return errors.New("the Wayland compositor has no seat for a keyboard or pointer, which GLFW needs")
	}
	return nil
}
