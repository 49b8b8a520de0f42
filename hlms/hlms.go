// Package hlms is the high level material system. It turns a datablock, a mesh
// and a pass into a PSO request, and a request into shader text.
//
// The render thread hashes each renderable and each pass, and on a miss merges
// the two into a request ([Hlms.HashRenderable], [Hlms.HashPass], [Hlms.Merge]).
// A worker then expands the templates of the datablock's [Type] ([Generator]).
// A [Listener] can step in on either side.
//
// Properties and pieces are kept per [Tid]. A hook that is given a tid passes it
// along, and one that is not passes [NoTid].
package hlms

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/internal/thread"
	"github.com/kiln-render/kiln/pso"
)

// Threading says where shaders are generated and compiled.
type Threading uint8

// The threading modes.
const (
	// ThreadingAuto uses workers if the render system supports them, and otherwise
	// builds on the render thread.
	ThreadingAuto Threading = iota
	// ThreadingOff builds on the render thread, as tid 0.
	ThreadingOff
	// ThreadingOn uses workers or fails, and rules out package compat.
	ThreadingOn
)

// String returns "auto", "off" or "on".
func (t Threading) String() string {
	if t > ThreadingOn {
		return fmt.Sprintf("invalid(%d)", uint8(t))
	}
	return [...]string{"auto", "off", "on"}[t]
}

// Options configures an Hlms.
type Options struct {
	Threading Threading
	// Tids is the number of tids; at least one is made.
	Tids      int
	Types     []Type
	Listeners []Listener
	// Properties are the first that each pass has.
	Properties map[string]int32
	// Common is read before each type's libraries, and Libraries after them.
	Common    template.Folder
	Libraries []template.Folder
}

// Hlms holds the registered types and listeners, and each tid's properties and
// pieces. Methods that take a Tid belong to the thread that owns it; the rest
// belong to the render thread.
type Hlms struct {
	options Options
	// slots has NoTid's first.
	slots []slot
}

// New returns an Hlms whose render thread is the calling one, which must be locked.
func New(options Options) (*Hlms, error) {
	if options.Threading > ThreadingOn {
		return nil, fmt.Errorf("threading mode %d is none of auto, off and on", options.Threading)
	}
	if err := checkNames("Hlms type", options.Types, func(t Type) string { return t.Name }); err != nil {
		return nil, err
	}
	if err := checkNames("listener", options.Listeners, func(l Listener) string { return l.Name }); err != nil {
		return nil, err
	}
	for i := range options.Types {
		if err := options.Types[i].check(); err != nil {
			return nil, err
		}
	}
	// Workers read these, and the caller may reuse its own.
	options.Types, options.Listeners = slices.Clone(options.Types), slices.Clone(options.Listeners)
	options.Properties = maps.Clone(options.Properties)
	h := &Hlms{options: options, slots: make([]slot, 1+max(options.Tids, 1))}
	h.slots[0].owner.Store(uint64(thread.Current()))
	return h, nil
}

func checkNames[T any](kind string, list []T, nameOf func(T) string) error {
	seen := map[string]bool{}
	for i, element := range list {
		name := nameOf(element)
		if name == "" {
			return fmt.Errorf("%s %d has no name, which cache records need", kind, i)
		}
		if seen[name] {
			return fmt.Errorf("%s %q is registered twice", kind, name)
		}
		seen[name] = true
	}
	return nil
}

// Types returns the registered types. Any goroutine may call it.
func (h *Hlms) Types() []Type { return slices.Clone(h.options.Types) }

// Type returns the registered type with this name, or nil. Any goroutine may call it.
func (h *Hlms) Type(name string) *Type {
	for i := range h.options.Types {
		if h.options.Types[i].Name == name {
			return &h.options.Types[i]
		}
	}
	return nil
}

// Property returns a property of tid, or 0 if it is unset.
func (h *Hlms) Property(name string, tid Tid) int32 { return h.slot(tid).properties.Get(name) }

// SetProperty sets a property of tid.
func (h *Hlms) SetProperty(name string, value int32, tid Tid) {
	h.slot(tid).properties.Set(name, value)
}

// UnsetProperty removes a property of tid.
func (h *Hlms) UnsetProperty(name string, tid Tid) { h.slot(tid).properties.Unset(name) }

// SetPiece sets a piece of tid, for both stages.
func (h *Hlms) SetPiece(name, text string, tid Tid) { h.slot(tid).setPiece(name, text) }

// Piece returns a piece of tid: one from a datablock, a hook or the engine, and not from a file.
func (h *Hlms) Piece(name string, tid Tid) (text string, ok bool) {
	s := h.slot(tid)
	if at, found := s.findPiece(name); found {
		return s.pieces[at].Text, true
	}
	return "", false
}

// Pieces lists those pieces by name, as they are at the call.
func (h *Hlms) Pieces(tid Tid) []template.Piece { return slices.Clone(h.slot(tid).pieces) }

// Properties lists the properties of tid by name, as they are at the call.
func (h *Hlms) Properties(tid Tid) []pso.Property { return h.slot(tid).listProperties() }

func (s *slot) findPiece(name string) (at int, found bool) {
	return slices.BinarySearchFunc(s.pieces, name, func(p template.Piece, name string) int { return cmp.Compare(p.Name, name) })
}

func (s *slot) setPiece(name, text string) {
	at, found := s.findPiece(name)
	if !found {
		s.pieces = slices.Insert(s.pieces, at, template.Piece{Name: name})
	}
	s.pieces[at].Text = text
}
