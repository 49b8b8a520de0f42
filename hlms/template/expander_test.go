package template

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"testing"
)

func TestStagesSharePropertiesButNotPieces(t *testing.T) {
	s := load(t, files{
		"VertexShader_vs.glsl": "@piece(p)P@end @counter(slot)@set(hlms_disable_stage, 1)\n",
		pixelFile:              "@insertpiece(p)@counter(slot)@value(runs)@value(hlms_disable_stage)\n",
		"a_piece_all.any":      "dropped @add(runs, 1)\n",
	})
	var e Expander
	var props Properties
	for stage, want := range []string{"0\n", "120\n"} {
		out, err := e.Expand(s, Stage(stage), &props, nil)
		if err != nil {
			t.Fatal(err)
		}
		wantText(t, out, want)
		if out.Disabled != (Stage(stage) == VertexStage) {
			t.Errorf("%v stage: Disabled = %v", Stage(stage), out.Disabled)
		}
	}
}

func TestMissingStage(t *testing.T) {
	s := load(t, files{pixelFile: ""})
	for _, stage := range []Stage{VertexStage, 9} {
		if _, err := new(Expander).Expand(s, stage, nil, nil); s.Has(stage) || !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%v: Has = %v, error %v", stage, s.Has(stage), err)
		}
	}
}

func TestPiecesFromCode(t *testing.T) {
	pieces := []Piece{{"p", "first"}, {"p", "@insertpiece(q)@counter(n)"}, {"q", "Q"}}
	template := files{pixelFile: "@insertpiece(p)@insertpiece(p)."}
	wantText(t, expand(t, load(t, template), PixelStage, nil, pieces...), "Q0Q1.")

	replaced := load(t, template, files{"a_piece_ps.any": "@undefpiece(q)@piece(q)R@end"})
	wantText(t, expand(t, replaced, PixelStage, nil, pieces...), "R0R1.")

	clash := load(t, template, files{"a_piece_ps.any": "@piece(q)R@end"})
	_, err := new(Expander).Expand(clash, PixelStage, nil, pieces)
	if want := `lib/a_piece_ps.any:1:1: piece "q" is already defined at piece "q":1:1`; !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestLocate(t *testing.T) {
	s := load(t, files{
		pixelFile: "top\n@pset(n, 2)@foreach(n, i)  row@i\n@end\n@property(off)no\n@else\nyes\n@end\n" +
			"\t@insertpiece(file)@insertpiece(code)\n@counter(n)\n\nlast",
	}, files{"a_piece_ps.any": "loose\r\n@piece(file)one\r\ntwo\r\n@end\r\n"})
	props := new(Properties)
	out := expand(t, s, PixelStage, props, Piece{"code", "x\n y"})
	props.Set("off", 1) // must not change the answer
	for line, want := range []string{
		pixelFile,
		pixelFile + ":1:1", pixelFile + ":2:28", pixelFile + ":2:28", pixelFile + ":6:1",
		"lib/a_piece_ps.any:2:13", "lib/a_piece_ps.any:3:1", `piece "code":1:1`, `piece "code":2:2`,
		pixelFile + ":9:1", pixelFile + ":10:1", pixelFile + ":11:1",
		pixelFile,
	} {
		if got := out.Locate(line).String(); got != want {
			t.Errorf("line %d comes from %s, want %s", line, got, want)
		}
	}
	wantText(t, out, "top\n  row0\n  row1\nyes\n\tone\r\ntwo\r\nx\n y\n2\n\nlast")
	if got := (Output{}).Locate(1); got != (Position{}) {
		t.Errorf("the zero Output locates at %v", got)
	}
}

func TestExpanderIsReusedAfterAnError(t *testing.T) {
	s := load(t, files{pixelFile: "@piece(p)@div(q, 6, n)@end @insertpiece(p)@value(q) "})
	var e Expander
	for _, n := range []int32{2, 0, 3} {
		out, err := e.Expand(s, PixelStage, values{"n": n}.properties(), nil)
		if (err != nil) != (n == 0) {
			t.Fatalf("n = %d: %v", n, err)
		}
		if n != 0 {
			wantText(t, out, fmt.Sprint(6/n, " "))
		}
	}
}

func TestThreadsShareASet(t *testing.T) {
	s := load(t, files{pixelFile: "@foreach(n)@insertpiece(p)@end\n."}, files{"a_piece_ps.any": "@piece(p)x@end"})
	var wg sync.WaitGroup
	for n := 1; n <= 8; n++ {
		wg.Go(func() {
			props := values{"n": int32(n)}.properties()
			out, err := new(Expander).Expand(s, PixelStage, props, nil)
			if err != nil || out.Locate(1).File != "lib/a_piece_ps.any" || len(s.Warnings()) > 0 {
				t.Errorf("error %v, position %v, warnings %v", err, out.Locate(1), s.Warnings())
			}
			wantText(t, out, strings.Repeat("x", n)+".")
		})
	}
	wg.Wait()
}

func TestSteadyExpansionAllocatesNothing(t *testing.T) {
	s, start := material(t, 4)
	pieces := []Piece{{"custom", "@counter(slot)"}}
	var e Expander
	var props Properties
	allocations := testing.AllocsPerRun(5, func() {
		props.CopyFrom(start)
		if _, err := e.Expand(s, PixelStage, &props, pieces); err != nil {
			t.Fatal(err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations per expansion", allocations)
	}
}

// material returns a library in the style of a Pbs, with one file per feature.
func material(t testing.TB, features int) (*Set, *Properties) {
	const feature = `@pmax( layers, layers, #_layers )
@property( # && !shadow_caster )
	@piece( #_declare )
		@foreach( #_layers, n )
			uniform sampler2D #@n; // unit @counter( unit )
		@end
	@end
	@piece( #_apply )
		@foreach( #_layers, n )
			@property( #_uv@n == 1 || (layers > 2 && @n) )
				colour *= texture( #@n, uv@value( #_uv@n ) ) @insertpiece( custom );
			@else
				colour += texture( #@n, uv0 );
			@end
		@end
	@end
@end
`
	library, props, template := files{}, new(Properties), ""
	for i := range features {
		name := fmt.Sprint("map", i, "_")
		library[name+"piece_ps.any"] = strings.ReplaceAll(feature, "#", name)
		template += fmt.Sprintf("@insertpiece( %s_declare )\n@insertpiece( %[1]s_apply )\n", name)
		props.Set(name, int32(i%2))
		props.Set(name+"_layers", int32(i%5))
	}
	return load(t, files{pixelFile: template}, library), props
}

func BenchmarkExpand(b *testing.B) {
	for _, features := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint("files=", features), func(b *testing.B) {
			s, start := material(b, features)
			var e Expander
			var props Properties
			b.ReportAllocs()
			for b.Loop() {
				props.CopyFrom(start)
				out, err := e.Expand(s, PixelStage, &props, nil)
				if err != nil {
					b.Fatal(err)
				}
				b.SetBytes(int64(len(out.Text)))
			}
		})
	}
}

func BenchmarkExpandAndLocate(b *testing.B) {
	s, props := material(b, 100)
	for b.Loop() {
		expand(b, s, PixelStage, props).Locate(1)
	}
}
