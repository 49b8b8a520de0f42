// Package compat gets and sets Hlms properties without a tid, for listeners that
// are being ported from Ogre-Next 3.0. The tid is found from the calling thread.
//
// It works in the threading modes off and auto. Under hlms.ThreadingOn every
// call panics with hlms.ErrWrongTid, which fails the PSO at hand.
package compat

import "github.com/kiln-render/kiln/hlms"

// Property returns a property, or 0 if it is unset.
func Property(h *hlms.Hlms, name string) int32 { return h.Property(name, h.CallingTid()) }

// SetProperty sets a property.
func SetProperty(h *hlms.Hlms, name string, value int32) {
	h.SetProperty(name, value, h.CallingTid())
}

// UnsetProperty removes a property.
func UnsetProperty(h *hlms.Hlms, name string) { h.UnsetProperty(name, h.CallingTid()) }
