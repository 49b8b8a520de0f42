package template

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
)

// checkPathsAgree compares a normal expansion, which uses programs, with a
// traced one, which uses the whole-text passes alone.
func checkPathsAgree(t *testing.T, s *Set, start values) {
	t.Helper()
	r := request{set: s, stage: PixelStage}
	fast, slow := Expander{request: r}, Expander{request: r}
	fastErr, slowErr := fast.run(start.properties(), false), slow.run(start.properties(), true)
	for _, err := range []error{fastErr, slowErr} {
		if err != nil && strings.Contains(err.Error(), "limit") {
			return // The two count their work differently.
		}
	}
	source := s.stages[PixelStage].template.data
	if (fastErr == nil) != (slowErr == nil) {
		t.Fatalf("%q: programs give error %v, passes %v", source, fastErr, slowErr)
	}
	if slowErr != nil {
		if e, ok := errors.AsType[*Error](slowErr); !ok || e.File == "" || e.Line < 1 || e.Column < 1 {
			t.Fatalf("%q: error %v has no position", source, slowErr)
		}
		return
	}
	if !bytes.Equal(fast.text.bytes, slow.text.bytes) || !maps.Equal(fast.props.values, slow.props.values) {
		t.Fatalf("%q: programs give %q and %v, passes %q and %v", source,
			fast.text.bytes, fast.props.values, slow.text.bytes, slow.props.values)
	}
}

// randomBlocks writes nested blocks around fragments that like to join up.
func randomBlocks(r *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	gap := func() string { return pick(" ", " ", " ", "\n", "\r\n", "]", "") }
	var b strings.Builder
	for range r.IntN(4) {
		switch kind := r.IntN(6); {
		case depth == 0 || kind == 0:
			b.WriteString(pick("x", "@i", "@j", "@k0", "@counter(uv@i)", "@insertpiece(p) ", "@padd(fog, 1)"))
		case kind == 1:
			b.WriteString(pick("@", "@k", "@e", "nd ", "lse ", "@pro", "perty(1)", "@end ", "@else ", "0", "("))
		case kind == 2:
			b.WriteString("@foreach(" + pick("2", "0", "lights", "@i", "uv@j") + pick("", ", i", ", i", ", j", ", k0", ", e", ", k@i") +
				pick("", "", "", ", 1", ", uv@i") + ")" + randomBlocks(r, depth-1) + "@end" + gap())
		case kind == 3:
			b.WriteString("@piece(" + pick("p", "q@i", "r") + ")" + randomBlocks(r, depth-1) + "@end" + gap())
		default:
			b.WriteString("@property(" + pick("fog", "off", "@i", "uv@j > 2 || !@i", "a b") + ")" + randomBlocks(r, depth-1))
			if kind == 4 {
				b.WriteString("@else" + gap() + randomBlocks(r, depth-1))
			}
			b.WriteString("@end" + gap())
		}
	}
	return b.String()
}

func TestProgramsAgreeWithPasses(t *testing.T) {
	const runs = 10000
	r, compiled := rand.New(rand.NewPCG(1, 2)), 0
	for range runs {
		s := load(t, files{pixelFile: randomBlocks(r, 1+r.IntN(3)) + "\n"})
		checkPathsAgree(t, s, languageProperties)
		if p := s.files[0].parsed().program; p != nil && len(p.steps) > 1 {
			compiled++
		}
	}
	if compiled < runs/10 {
		t.Errorf("only %d of %d templates had a program with blocks", compiled, runs)
	}
}

func TestOrdinaryFilesAreCompiled(t *testing.T) {
	s, _ := material(t, 1)
	for _, f := range s.files {
		if f.parsed().program == nil {
			t.Errorf("%s has no program", f.name)
		}
	}
}

func FuzzExpand(f *testing.F) {
	for _, c := range languageCases {
		f.Add(c.source, "@piece(shared)@counter(fog)@end\n")
	}
	for _, c := range errorCases {
		f.Add("@insertpiece(p)\n", c.source)
	}
	f.Fuzz(func(t *testing.T, template, pieceFile string) {
		s := load(t, files{pixelFile: template, "a_piece_ps.any": pieceFile})
		for _, w := range s.Warnings() {
			if w.Line < 1 || w.Column < 1 {
				t.Errorf("warning %v has no position", w)
			}
		}
		checkPathsAgree(t, s, languageProperties)
		out, err := new(Expander).Expand(s, PixelStage, languageProperties.properties(), nil)
		if err == nil && out.Locate(1).File == "" {
			t.Error("the first line comes from no file")
		}
	})
}
