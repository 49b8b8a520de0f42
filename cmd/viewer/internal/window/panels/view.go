package panels

import (
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/pso"
)

// View is all that the overlay shows. What is nil or empty is left out.
type View struct {
	// Width and Height are in pixels, and Scale is the pixels in a point.
	Width, Height int
	Scale         float64

	Title, Subtitle string
	// Hint is a reminder of the keys.
	Hint string
	// Notice says what has just happened, and Error what has gone wrong.
	Notice, Error string
	Progress      *Progress
	Timeline      *Timeline
	Monitor       *Monitor
	Help          []HelpGroup
	Inspector     *Inspector
	// Warnings counts those that the inspector would list.
	Warnings string
	Marker   *Marker
	// Axes has the model's, in the camera's space.
	Axes *mgl64.Mat3
}

// Progress is work under way.
type Progress struct {
	Label    string
	Fraction float64
}

// Timeline is an animation's place, in seconds.
type Timeline struct {
	Name           string
	Time, Duration float64
	Playing        bool
}

// Monitor is the panel about frames and PSOs.
type Monitor struct {
	// Open shows more than one line.
	Open bool
	// Frames are the latest, oldest first. GraphFrames of them fill the graph.
	Frames []Frame
	// Lanes has the builds of each worker, or of the render thread if Serial.
	Lanes  [][]Span
	Serial bool
	// Now is the lanes' right edge.
	Now time.Time

	Pending, Fallback, General, Skipped, Built, Cached int

	Policy     kiln.Policy
	Specialize kiln.Specialize
	// Tinted says that items are coloured by what draws them.
	Tinted bool
	Stall  *kiln.Stall
}

// GraphFrames is how many frames the graph holds.
const GraphFrames = 84

// LaneTime is how far back the lanes reach.
const LaneTime = 6 * time.Second

// Frame is a bar of the graph. Wait is the part of Total spent at the gate.
type Frame struct {
	Total, Wait time.Duration
	Fallback    bool
}

// Span is a phase of a build.
type Span struct {
	Phase      pso.Phase
	Start, End time.Time
}

// HelpGroup is a heading and its controls.
type HelpGroup struct {
	Name string
	Rows []HelpRow
}

// HelpRow is a control, with its present value if it has one.
type HelpRow struct {
	Keys          []string
	Action, Value string
}

// Control is a part of the overlay that takes a click.
type Control uint8

// The controls.
const (
	NoControl Control = iota
	PlayButton
	TimeTrack
	WaitButton
	SkipButton
	FallbackButton
	ColdButton
	HelpButton
	ErrorCard
	InspectorButton
	WarningsButton
	MonitorButton
	// Card is the rest of a panel; see [Panels.Press].
	Card
)
