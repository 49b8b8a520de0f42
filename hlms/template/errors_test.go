package template

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
)

var errorCases = []struct{ source, place, message string }{
	{"a\n  @property(fog) b\n", "2:3", "@property has no matching @end"},
	{"@property(fog)a@else@end\n", "1:16", "@else has no matching @end"},
	{"@property(fog)a@else b@else c@end\n", "1:23", "@else needs a @property"},
	{"@foreach(2)a@else b@end\n", "1:13", "@else needs a @property"},
	{"@property (fog)a@end\n", "1:1", "followed directly by ("},
	{"@value(fog\n", "1:1", "never closed"},
	{"@value(fog)", "1:1", "last byte"},
	{"x @pset", "1:3", "followed directly by ("},
	{"@value(a, b)\n", "1:1", "one argument, not 2"},
	{"@padd(a)\n", "1:1", "two or three arguments, not 1"},
	{"@set(a b, 1)\n", "1:8", "expected , or )"},
	{"@property(a&&b)@end", "1:12", "expected an operator"},
	{"@property(|| b)@end", "1:11", "expected a name or a number"},
	{"@property(a !&& b)@end", "1:14", "! cannot come before"},
	{"@property(a && b <)@end", "1:18", "no right side"},
	{"@property(off)@foreach(2, i, none)@end @end", "1:15", `starts at "none"`},
	{"@piece(p)@end\n@piece(p)@end\n", "2:1", "already defined at " + pixelFile + ":1:1"},
	{"@pdiv(a, 1, none)\n", "1:1", `divides by zero: "none"`},
	{"@foreach(2, i)\n@mod(a, 1, @i)@end\n", "2:1", "divides by zero"},
	{"@div(a, -2147483648, -1)\n", "1:1", "overflows"},
	{"@piece(p)\n@insertpiece(p)@end @insertpiece(p)\n", "2:1", `piece "p" inserts itself`},
	{"@piece(p)@insertpiece(q)@end\n@piece(q)@insertpiece(p)@end @insertpiece(p)\n", "2:10", `"p" inserts itself through "q"`},
	{"\xef\xbb\xbf\u00e9@pset(a, 1)@value()x@value(,)\r\n", "1:22", "one argument"},
	{"@foreach(2000000000)@end", "1:1", "limit of 4194304 iterations"},
}

func wantError(t *testing.T, source, place, message string) {
	t.Helper()
	before := values{"fog": 1}
	props := before.properties()
	_, err := new(Expander).Expand(load(t, files{pixelFile: source}), PixelStage, props, nil)
	e, ok := errors.AsType[*Error](err)
	if !ok || !strings.HasPrefix(e.Error(), pixelFile+":"+place+":") || !strings.Contains(e.Message, message) {
		t.Errorf("got %v, want an *Error at %s with %q", err, place, message)
	}
	if !maps.Equal(props.values, before) {
		t.Errorf("the failure left the properties as %v", props.values)
	}
}

func TestErrors(t *testing.T) {
	for _, c := range errorCases {
		t.Run(c.message, func(t *testing.T) { wantError(t, c.source, c.place, c.message) })
	}
}

// chain defines pieces 0 to n, one a line. Each inserts the next, some times.
func chain(n, times int, last string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "@piece(p%d)%s@end\n", i, strings.Repeat(fmt.Sprintf("@insertpiece(p%d)", i+1), times))
	}
	return b.String() + fmt.Sprintf("@piece(p%d)%s@end\n@insertpiece(p0)\n", n, last)
}

func TestLimits(t *testing.T) {
	kilobyte := strings.Repeat("x", 1024)
	for name, c := range map[string]struct{ source, place, message string }{
		"long loop":    {"@foreach(50000)" + kilobyte + "@end", "1", "limit of 32 MiB"},
		"nested loops": {nest("@foreach(5000)", "", "@end ", 2), "1", "iterations"},
		"fan out":      {chain(3, 40, kilobyte), "3", "limit of 32 MiB"},
		"doubling":     {"@piece(p)x@insertpiece(p)@insertpiece(p)@end @insertpiece(p)\n", "1", "inserts itself"},
		"deep blocks":  {nest("@property(fog)", "", "@end ", 10*maxDepth), "1", "nested past the limit"},
		"deep groups":  {"@property(" + nest("(", "fog", ")", 10*maxDepth) + ")@end", "1", "nested past the limit"},
		"deep pieces":  {chain(maxDepth+1, 1, ""), "2048", "nested past the limit"},
	} {
		t.Run(name, func(t *testing.T) { wantError(t, c.source, c.place, c.message) })
	}
}

func TestWorkIsLimited(t *testing.T) {
	e := Expander{text: &text{bytes: []byte(atInsertPiece)}, work: maxWork - 100}
	if err := e.charge(0); err != nil {
		t.Fatalf("a round within the limit: %v", err)
	}
	if err := e.charge(0); err == nil {
		t.Error("a round past the limit was allowed")
	}
}

func TestLargeInputBelowTheLimits(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"loop":   {"@foreach(100000)ab@end", strings.Repeat("ab", 100000)},
		"blocks": {nest("@property(1)", "x", "@end ", 2000), "x"},
		"pieces": {chain(2000, 1, "x"), "x\n"},
	} {
		t.Run(name, func(t *testing.T) {
			wantText(t, expand(t, load(t, files{pixelFile: c.source}), PixelStage, nil), c.want)
		})
	}
}

func TestARunawayIsFollowedToItsLimitOnlyOnce(t *testing.T) {
	set := load(t, files{pixelFile: "@value(fog)@foreach(n)" + strings.Repeat("x", 1024) + "@end\n"})
	var first, second Expander
	_, want := first.Expand(set, PixelStage, values{"n": 1e6}.properties(), nil)
	_, got := second.Expand(set, PixelStage, values{"n": 1e6, "fog": 1}.properties(), nil)
	if want == nil || got == nil || got.Error() != want.Error() {
		t.Errorf("got %v after %v", got, want)
	}
	if set.runaways.recognise(&second.request) == nil {
		t.Error("the second request is not recognised")
	}
	if out, err := second.Expand(set, PixelStage, values{"n": 2000}.properties(), nil); err != nil || len(out.Text) != 1+2000*1024 {
		t.Errorf("within the limits, got %d bytes: %v", len(out.Text), err)
	}
}
