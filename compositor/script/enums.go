package script

import (
	"cmp"
	"fmt"
)

// A spelling lists the keyword for each value of E. A default may have none.
type spelling[E ~uint8] []string

func (s spelling[E]) valid(e E) bool { return int(e) < len(s) }

func (s spelling[E]) of(e E) string {
	if !s.valid(e) {
		return fmt.Sprintf("invalid(%d)", uint8(e))
	}
	return cmp.Or(s[e], "default")
}

// A PassKind is the type of a pass.
type PassKind uint8

// The kinds of pass.
const (
	RenderScene PassKind = iota
	Clear                // does nothing but its Load
	RenderQuad
	WarmUp
	Custom
)

var passKinds = spelling[PassKind]{"render_scene", "clear", "render_quad", "warm_up", "custom"}

func (p PassKind) String() string { return passKinds.of(p) }

// A Format is a texture's pixel format.
type Format uint8

// The formats.
const (
	TargetFormat Format = iota // that of the final output
	RGBA8
	RGBA8SRGB
	RGBA16F
)

var formats = spelling[Format]{"target_format", "PFG_RGBA8_UNORM", "PFG_RGBA8_UNORM_SRGB", "PFG_RGBA16_FLOAT"}

func (f Format) String() string { return formats.of(f) }

// A LoadAction is what happens to a buffer before a pass.
type LoadAction uint8

// The load actions.
const (
	LoadDefault LoadAction = iota // LoadClear for a Clear pass, else LoadKeep; never in a Plan
	LoadKeep
	LoadClear
	LoadDontCare
)

var loadActions = spelling[LoadAction]{"", "load", "clear", "dont_care"}

func (l LoadAction) String() string { return loadActions.of(l) }

// A StoreAction is what happens to a buffer after a pass.
type StoreAction uint8

// The store actions.
const (
	StoreOrResolve StoreAction = iota // resolve if multisampled, else keep
	StoreKeep
	StoreDontCare
	StoreResolve
	StoreAndResolve
)

var storeActions = spelling[StoreAction]{"store_or_resolve", "store", "dont_care", "resolve", "store_and_resolve"}

func (s StoreAction) String() string { return storeActions.of(s) }

// A WarmUpMode says whether a warm-up pass gathers pipeline states, builds those gathered, or both.
type WarmUpMode uint8

// The warm-up modes.
const (
	CollectAndTrigger WarmUpMode = iota
	Collect
	Trigger
)

var warmUpModes = spelling[WarmUpMode]{"collect_and_trigger", "collect", "trigger"}

func (w WarmUpMode) String() string { return warmUpModes.of(w) }

// A ShadowUpdate says when a pass draws its shadow maps anew.
type ShadowUpdate uint8

// The shadow updates.
const (
	ShadowsFirst       ShadowUpdate = iota // if no earlier pass of the frame has
	ShadowsReuse                           // never
	ShadowsRecalculate                     // always
)

var shadowUpdates = spelling[ShadowUpdate]{"first", "reuse", "recalculate"}

func (s ShadowUpdate) String() string { return shadowUpdates.of(s) }

// A Policy is what a pass does about an item whose pipeline state is not ready.
type Policy uint8

// The policies.
const (
	PolicyDefault Policy = iota // the renderer's setting
	PolicyWait
	PolicySkip
	PolicyFallback
)

var policies = spelling[Policy]{"", "wait", "skip", "fallback"}

func (p Policy) String() string { return policies.of(p) }

// A Blend is how a quad combines with what its target holds.
type Blend uint8

// The blend modes.
const (
	BlendOff Blend = iota
	BlendAlpha
	BlendAdd
)

var blends = spelling[Blend]{"off", "alpha", "add"}

func (b Blend) String() string { return blends.of(b) }

// A Filter is how a quad samples its inputs.
type Filter uint8

// The filters.
const (
	FilterLinear Filter = iota
	FilterNearest
)

var filters = spelling[Filter]{"linear", "nearest"}

func (f Filter) String() string { return filters.of(f) }
