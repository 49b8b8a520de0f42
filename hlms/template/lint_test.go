package template

import (
	"strings"
	"testing"
)

func TestWarnings(t *testing.T) {
	const pieceFile = "a_piece_all.any"
	for _, c := range []struct{ file, source, place, message string }{
		{pixelFile, "@pset(x, 1)@property( a==1 )@end", "1:23", `"a==1" is read as the name`},
		{pixelFile, "@foreach(9, n)@property(a@n || b && c)@end @end", "1:34", "equal precedence"},
		{pixelFile, "@property(!!a)@end", "1:12", "second !"},
		{pixelFile, "@property()@end", "1:11", "empty condition"},
		{pixelFile, "@property(a &&)@end", "1:13", "is ignored"},
		{pixelFile, "@property(0x10)@end", "1:11", "the number 0"},
		{pixelFile, "@pset(x, 1.5)\n", "1:1", "the number 1"},
		{pixelFile, "@add(x, +4)\n", "1:1", "not as a number"},
		{pixelFile, "\n// me@example\n", "2:6", `"@example" is not a directive`},
		{pixelFile, "@v(    x)\n", "1:1", "taken for @value"},
		{pixelFile, "x @end\n", "1:3", "closes no block"},
		{pixelFile, "@property(a)x@end;\n", "1:14", `swallows the ";"`},
		{pixelFile, "@foreach(2, v)@value(x)@end", "1:15", `replaces the start of "@value"`},
		{pixelFile, "@foreach(2, n)@foreach(2, n2)@end @end", "1:15", "hidden by the outer"},
		{pixelFile, "#define A @property(a)1@end\nint b;", "1:24", "joins the next line"},
		{pixelFile, "#define A \\\r\n@property(a)1 \\\r\n@end\r\n2", "3:1", "only the CR"},
		{pixelFile, "\xef\xbb\xbf#version 410\n", "1:1", "byte order mark"},
		{pixelFile, "@value(\u00a0lights\u00a0)\n", "1:8", "no-break space"},
		{pixelFile, "// a\u00a0b\n@pset(x,\u00a0y)\n", "2:9", "no-break space"},
		{pixelFile, "@property((a) &&\u00a0b)f(\u00a0) @end", "1:17", "no-break space"},
		{pixelFile, "@foreach(2, n)@insertpiece(p@n\u00a0) @end", "1:31", "no-break space"},
		{pieceFile, "@piece(\u00a0p) @end", "1:8", "no-break space"},
		{pieceFile, "\xff\xfea\x00", "1:1", "UTF-16"},
		{pieceFile, "@insertpiece(p)\n", "1:1", "outside a piece"},
	} {
		t.Run(c.message, func(t *testing.T) {
			folder := files{"VertexShader_vs.glsl": "", pixelFile: ""}
			folder[c.file] = c.source
			got := load(t, folder).Warnings()
			if len(got) != 1 || !strings.HasPrefix(got[0].String(), c.file+":"+c.place+": ") || !strings.Contains(got[0].Message, c.message) {
				t.Errorf("got %v, want one warning at %s with %q", got, c.place, c.message)
			}
		})
	}
}

func TestSoundTemplatesGetNoWarnings(t *testing.T) {
	library, _ := material(t, 2)
	for _, s := range []*Set{library, load(t, files{
		pixelFile:        "@property((a || b) && c != -1)\r\n@foreach(2, e)x@e @end\r\n@else\r\n@end\r\n",
		"a_piece_ps.any": "\xef\xbb\xbf@foreach(2, m)@m @set(x, @m0)@end",
	})} {
		if got := s.Warnings(); len(got) > 0 {
			t.Errorf("got %v", got)
		}
	}
}

func TestWarningsAreCapped(t *testing.T) {
	if got := len(load(t, files{pixelFile: strings.Repeat("@x\n", 10*maxWarnings)}).Warnings()); got != maxWarnings {
		t.Errorf("got %d warnings, want %d", got, maxWarnings)
	}
}
