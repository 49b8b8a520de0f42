package render

import (
	"slices"
	"strings"
	"testing"
)

func TestPatterns(t *testing.T) {
	const name = "50%d {name}" // a name is never read as a pattern
	for text, want := range map[pattern]string{
		"a.png":                 "a.png",
		"{name}/%03d.png":       name + "/007.png",
		"%d_%2d-{name}{name}":   "7_07-" + name + name,
		"{{name}} %%03d.png":    "{name} %03d.png",
		"100% {x} {} %s %%.png": "100% {x} {} %s %%.png",
		"My%20dog 50%dark %dé":  "My%20dog 50%dark %dé",
	} {
		if got := text.expand(name, 7); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestEachSceneHasANameOfItsOwn(t *testing.T) {
	got := stems([]string{"a/Box.glb", "b/Box.gltf", "Box-2.glb", "c/Box.glb", "v1.2.glb", "...glb", "demo:", "demo:kinds-3"})
	if want := []string{"Box", "Box-3", "Box-2", "Box-4", "v1.2", "...glb", "materials", "kinds-3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("{name}-%03d%%d{{name}}", "%d")
	f.Fuzz(func(t *testing.T, text, name string) {
		p := pattern(text)
		got := p.expand(name, 123456789)
		if p.hasName() && !strings.Contains(got, name) || p.hasFrame() && !strings.Contains(got, "123456789") {
			t.Errorf("%q with %q gives %q", text, name, got)
		}
	})
}
