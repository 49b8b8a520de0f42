package template

import (
	"fmt"
	"testing"
)

var languageProperties = values{"lights": 3, "fog": 1, "off": 0, "debt": -7, "uv0": 2, "uv1": 4, "a.b-c+": 1}

// The expected texts were checked against Ogre-Next 2.3.3.
var languageCases = []struct{ name, source, want string }{
	{"empty", "", ""},
	{"plain", "void main() {}\r\n\xff\x00", "void main() {}\r\n\xff\x00"},
	{"byte order mark stays", "\xef\xbb\xbf@value(fog) ", "\xef\xbb\xbf1 "},
	{"comment", "// @value(lights)\n", "// 3\n"},

	{"branches", "@property(fog)A@else B@end @property(mist)C@else D@end", "AD"},
	{"nested branches", "@property(off)A@else @property(fog)B@else C@end D@end E", "BDE"},
	{"dropped branch is unchecked", "@property(off)@property(&& x)@end @end ok", "ok"},
	{"any opening byte", "@property[fog)A@end", "A"},
	{"swallowed byte", "[@property(fog)A@end]]", "[A]"},
	{"swallowed CR", "@property(fog)A@end\r\nB", "A\nB"},
	{"swallowed @", "@property(fog)A@end@value(fog) ", "Avalue(fog) "},
	{"touching ends", "@property(fog)@property(fog)A@end@end123", "A3"},
	{"loop end eats a branch's end", "@property(fog)@foreach(2)A@end@end @end B", "AAend B"},

	{"loop", "@foreach(lights, i)<@i>@end", "<0><1><2>"},
	{"loop start", "@foreach(uv1, i, uv0)<@i>@end", "<2><3>"},
	{"loop without variable", "@foreach(2)ab@end", "abab"},
	{"empty loops", "@foreach(debt, i)A@end @foreach(none, i)B@end @foreach(1, i, 5)C@end", ""},
	{"triangle", "@foreach(3, i)@foreach(@i, j)@i@j @end ;@end", ";10 ;20 21 ;"},
	{"built names", "@foreach(3, i)@property(uv@i > 2)Y@else N@end @value(uv@i) @end", "N2 Y4 N0 "},
	{"variable is a prefix", "@foreach(1, t)@texture@end", "0exture"},
	{"variable breaks a directive", "@foreach(1, v)@value(fog)@end", "0alue(fog)"},
	{"outer variable wins", "@foreach(2, i)@foreach(2, i)@i@end @end", "0011"},
	{"variable builds a variable", "@foreach(1, i)@foreach(2, k0)@k@i@end @end", "01"},
	{"branch builds a directive", "@prop@property(fog)erty@end (off)A@else B@end", "B"},
	{"empty loop hides a bad start", "@foreach(0)@foreach(1, i, none)@end @end ok", "ok"},

	{"early arithmetic comes first", "@property(n == 6)Y@end @pmul(n, lights, 2) ", "Y "},
	{"early arithmetic ignores blocks", "@property(off)@padd(fog, 1)@end @foreach(5)@padd(fog, 1)@end @value(fog) ", "3 "},
	{"late arithmetic comes last", "@set(off, 1)@property(off)A@end @value(off) ", "1 "},
	{"counter", "@foreach(3)@counter(uv0)@end @value(uv0) ", "2345 "},
	{"set takes the last", "@set(x, 8, 9)@value(x) ", "9 "},
	{"towards zero", "@div(q, debt, 2)@mod(r, debt, 2)@value(q) @value(r) ", "-3 -1 "},
	{"min max sub", "@min(x, uv0, uv1)@max(y, uv0, uv1)@sub(x, y)@value(x) ", "-2 "},
	{"wraps", "@add(x, 2147483647, 2)@value(x) ", "-2147483647 "},
	{"value is never a literal", "@value(12) ", "0 "},
	{"odd numbers", "@set(x, 3.7)@value(x) @set(x, +3)@value(x) @set(x, -2147483647)@value(x) @set(x, 2147483648)@value(x) ", "3 0 0 0 "},
	{"abbreviations", "@p(   x, 5)@v(    x) ", "5 "},
	{"stops at an unknown @", "@value(fog) me@host @value(fog) ", "1 me@host @value(fog) "},
	{"stray end", "a @end b", "a @end b"},

	{"piece before its definition", "@insertpiece(p)@piece(p)P@end @insertpiece(none).", "P."},
	{"counter in a piece", "@piece(p)@counter(off)@end @insertpiece(p)@insertpiece(p) ", "01 "},
	{"piece defines a piece", "@piece(p)@piece(q)Q@end @end @insertpiece(p)@piece(r)@insertpiece(q)@end @insertpiece(r).", "Q."},
	{"definition that would recurse", "@piece(p)P@piece(q)@insertpiece(p)@end @end @insertpiece(p).", "P."},
	{"unused cycle", "@piece(p)@insertpiece(p)@end ok", "ok"},
	{"undefpiece spares its own file", "@piece(p)P@end @undefpiece(p)@insertpiece(p).", "P."},
}

func TestLanguage(t *testing.T) {
	for _, c := range languageCases {
		t.Run(c.name, func(t *testing.T) {
			s := load(t, files{pixelFile: c.source})
			wantText(t, expand(t, s, PixelStage, languageProperties.properties()), c.want)
			checkPathsAgree(t, s, languageProperties)
		})
	}
}

// Checked against Ogre-Next 2.3.3 too.
var conditionCases = map[string]bool{
	"debt": true, "true": false, "Fog": false, "a.b-c+": true, "": false, "!()": true,
	"!off": true, "!!off": true, "! (fog && off)": true, "f!og": true,
	"fog || off && off": false, "fog || (off && off)": true,
	"off && off == 0": false, "3 > 2 > 1": false, "!lights == 0": true, "(lights) == 3": true,
	"debt < -6": true, "uv0 <= 2": true, "uv0 >= 3": false, "uv0!= 3": true, "fog&&(fog)": true,
	"fog\r\n&&\tfog": true, "fog &&": true, "fog <": true, "fog==1": false,
	"+2 == 2.5": true, "0x1": false, "4294967297 == 1": true, "99999999999999999999 == -1": true,
}

func TestConditions(t *testing.T) {
	for condition, want := range conditionCases {
		t.Run(condition, func(t *testing.T) {
			s := load(t, files{pixelFile: "@property(" + condition + ")true@else false@end"})
			wantText(t, expand(t, s, PixelStage, languageProperties.properties()), fmt.Sprint(want))
		})
	}
}
