package overlay

import (
	"errors"
	"flag"
	"image"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/kiln-render/kiln"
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
		Progress: &Progress{text, 0.5}, Timeline: &Timeline{Name: text, Time: 1, Duration: 2},
		Monitor: &Monitor{
			Frames: frames, Now: now, Lanes: [][]Span{{{pso.Prime, now.Add(-time.Minute), now}}, nil},
			Stall: &kiln.Stall{Material: text, Differences: []string{text}},
		},
	}
}

func TestAnyTextAtAnySize(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	o := New(scene.New())
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.String().Draw(t, "text"), rapid.IntRange(0, 20).Draw(t, "times"))
		view := fullView(rapid.IntRange(1, 2000).Draw(t, "width"), rapid.IntRange(1, 1200).Draw(t, "height"), 1, text)
		if rapid.Bool().Draw(t, "help") {
			view.Help = []HelpGroup{{text, []HelpRow{{[]string{"K"}, text, text}}}}
		}
		if err := o.Show(view); err != nil {
			t.Fatal(err)
		}
		for _, q := range o.canvas.quads {
			if source := (image.Rectangle{q.source, q.source.Add(q.area.Size())}); !q.solid && !source.In(o.canvas.pixels.Rect) {
				t.Fatalf("a quad reads %v, outside the atlas", source)
			}
		}
	})
}

func TestWrapKeepsToTheWidthAndLosesNothing(t *testing.T) {
	var c canvas
	c.reset(100, 100, 1.5)
	const text = "The file /a/very/long/path/with/no/spaces/in/it/modèle.gltf\nhas a mistake on line 3"
	lines := c.wrap(body, text, 120, 100)
	for _, line := range lines {
		if width := c.measure(body, line); width > 120.5 {
			t.Errorf("%q is %g wide", line, width)
		}
	}
	if got, want := strings.Join(strings.Fields(strings.Join(lines, "")), ""), strings.Join(strings.Fields(text), ""); got != want {
		t.Errorf("the lines are %q", lines)
	}
	if cut := c.wrap(body, text, 120, 2); len(cut) != 2 || !strings.HasSuffix(cut[1], "…") {
		t.Errorf("two lines are %q", cut)
	}
}

func TestGlyphs(t *testing.T) {
	a := newAtlas(1)
	unknown := a.glyph(body, replacement)
	if unknown.bounds.Empty() || a.glyph(body, '图') != unknown || a.glyph(body, 'Ж') == unknown {
		t.Error("only characters that the font lacks should be drawn as the replacement")
	}
	if single, double := a.glyph(body, 'H').bounds.Dy(), newAtlas(2).glyph(body, 'H').bounds.Dy(); double < 2*single-2 {
		t.Errorf("H is %d pixels tall, and %d at twice the scale", single, double)
	}
}

func TestAnUnchangedViewLeavesTheSceneIdle(t *testing.T) {
	s := scene.New()
	o := New(s)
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
	s := scene.New()
	o, view := New(s), fullView(1280, 720, 1, "some words of the usual length")
	for b.Loop() {
		view.Monitor.Pending++
		if err := o.Show(view); err != nil {
			b.Fatal(err)
		}
		s.Update(nil)
	}
}
