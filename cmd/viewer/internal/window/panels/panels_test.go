package panels

import (
	"errors"
	"flag"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

func fullView(width, height int, scale float64, text string) *View {
	now := time.Unix(100, 0)
	frames := make([]Frame, GraphFrames)
	for i := range frames {
		frames[i] = Frame{Total: time.Duration(i*i) * time.Millisecond, Wait: time.Duration(i) * time.Millisecond}
	}
	return &View{
		Width: width, Height: height, Scale: scale, Title: text, Subtitle: text, Hint: text, Notice: text, Error: text,
		Warnings: text, Marker: &Marker{Max: [2]float64{1e9, 50}, Label: text},
		Progress: &Progress{text, 0.5}, Timeline: &Timeline{Name: text, Time: 1, Duration: 2},
		Monitor: &Monitor{
			Frames: frames, Now: now, Lanes: [][]Span{{{pso.Prime, now.Add(-time.Minute), now}}, nil},
			Stall: &kiln.Stall{Material: text, Differences: []string{text}},
		},
	}
}

func open(t testing.TB) (*Panels, *scene.Scene) {
	r, err := kiln.New(null.Open(null.Options{}), kiln.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	p, err := New(r, new(Fonts))
	if err != nil {
		t.Fatal(err)
	}
	return p, r.Overlay()
}

func TestAnyTextAtAnySize(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	o, _ := open(t)
	o.canvas.Fallback = nil
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.String().Draw(t, "text"), rapid.IntRange(0, 20).Draw(t, "times"))
		view := fullView(rapid.IntRange(1, 2000).Draw(t, "width"), rapid.IntRange(1, 1200).Draw(t, "height"), 1, text)
		if rapid.Bool().Draw(t, "help") {
			view.Help = []HelpGroup{{text, []HelpRow{{[]string{"K"}, text, text}}}}
		}
		if view.Monitor.Open = rapid.Bool().Draw(t, "monitor"); rapid.Bool().Draw(t, "inspector") {
			row := Row{Text: text, Value: text, Depth: 20, Open: &Switch{}, Shown: &Switch{}}
			view.Inspector = &Inspector{Tabs: []Tab{{Name: text}}, Lists: []List{{Len: 1e6, Row: func(int) Row { return row }, Reveal: new(5000)}, {}}}
		}
		if err := o.Show(view); err != nil {
			t.Fatal(err)
		}
	})
}

func TestAnUnchangedViewLeavesTheSceneIdle(t *testing.T) {
	o, s := open(t)
	for i, text := range []string{"a", "a", "b"} {
		if err := o.Show(fullView(800, 600, 1, text)); err != nil {
			t.Fatal(err)
		}
		if changed := i != 1; s.Busy() != changed {
			t.Errorf("view %d: busy is %t", i, s.Busy())
		}
		s.Update(nil)
	}
}

func BenchmarkShow(b *testing.B) {
	o, s := open(b)
	view := fullView(1280, 720, 1, "some words of the usual length")
	for b.Loop() {
		view.Monitor.Pending++
		if err := o.Show(view); err != nil {
			b.Fatal(err)
		}
		s.Update(nil)
	}
}
