package projecttest

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
)

// A package imports only from its own layer and those after it. A folder takes
// its sub-folders along, unless they are named themselves.
var layers = [][]string{
	{"internal/projecttest", "internal/picturetest"},
	{"cmd", "examples", "internal/figures"},
	{"internal/demo"},
	{"camera", "effects", "overlay", "warmup"},
	{"."},
	{"internal/compose"},
	{"compositor"},
	{"diskcache"},
	{"renderqueue"},
	{"internal/tier"},
	{"internal/residency"},
	{"internal/shading"},
	{"scene/gltf"},
	{"scene"},
	{"hlms/pbs", "hlms/unlit", "hlms/compat"},
	{"internal/material"},
	{"hlms"},
	{"internal/ibl"},
	{"internal/schedule"},
	{"pso"},
	{"internal/ktx2"},
	{"internal/mipmap"},
	{"internal/texblock"},
	{"gpu/opengl", "gpu/vulkan", "gpu/null"},
	{"gpu/internal", "internal/glslang"},
	{"gpu/internal/hal"},
	{"internal/psostate"},
	{"gpu"},
	{"execgraph"},
	{"shaders", "assets", "hlms/template", "internal/atomicfile", "internal/bom", "internal/clock", "internal/glance", "internal/quickpng", "internal/spell", "internal/thread", "internal/watch"},
}

// Rigs stand outside the layers, since only tests import them.
var rigs = []string{
	"internal/testkit", "internal/spy", "gpu/internal/gputest",
	"scene/gltf/internal/draco/dracotest", "scene/gltf/internal/meshopt/meshopttest",
}

// layerOf returns -1 for a folder that has no layer.
func layerOf(dir string) int {
	for {
		layer := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, dir) })
		if dir = path.Dir(dir); layer >= 0 || dir == "." {
			return layer
		}
	}
}

// Everything else asks the device for a capability, never for its name.
var mayNameBackEnds = []string{"gpu", "examples", "internal/glslang", "cmd/viewer/internal/app/backend.go"}

// importFaults returns the rules that a file's imports break.
func importFaults(s source) (faults []string) {
	own, rig := layerOf(s.dir()), within(s.name, rigs...)
	if own < 0 && !rig {
		faults = append(faults, "its folder is in no layer: add it to those in internal/projecttest")
	}
	for _, imported := range s.imports() {
		switch layer := layerOf(imported); {
		case rig:
		case within(imported, rigs...):
			faults = append(faults, fmt.Sprintf("it imports %q, which is for tests", imported))
		case layer >= 0 && layer < own:
			faults = append(faults, fmt.Sprintf("it imports %q, which is above it", imported))
		}
		if within(imported, "gpu/opengl", "gpu/vulkan") && !within(s.name, mayNameBackEnds...) {
			faults = append(faults, fmt.Sprintf("it names the back end %q", imported))
		}
		// A program with one back end must not need the other's headers.
		if within(imported, "gpu/vulkan") && within(s.name, "gpu/opengl") || within(imported, "gpu/opengl") && within(s.name, "gpu/vulkan") {
			faults = append(faults, "it imports the other back end")
		}
	}

	// Headers are included from comments.
	uses := s.imports()
	for _, comment := range s.Comments {
		for line := range strings.Lines(comment.Text()) {
			if header, ok := strings.CutPrefix(strings.TrimSpace(line), "#include <"); ok {
				uses = append(uses, header)
			}
		}
	}
	for _, used := range uses {
		if within(used, "github.com/go-gl/gl", "GL", "EGL") && !within(s.name, "gpu/opengl", "examples/rawgl") {
			faults = append(faults, "it uses OpenGL")
		}
		if within(used, "vulkan") && !within(s.name, "gpu/vulkan") {
			faults = append(faults, "it uses Vulkan")
		}
	}
	return faults
}

func TestImports(t *testing.T) {
	for _, s := range sources(t) {
		for _, fault := range importFaults(s) {
			t.Errorf("%s: %s", s.name, fault)
		}
	}
}

func TestImportRulesCatchFaults(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"pso/a.go", `import "` + module + `/hlms/pbs"`, "above it"},
		{"compositor/a.go", `import "` + module + `"`, "above it"},
		{"internal/schedule/a.go", `import "` + module + `/hlms"`, "above it"},
		{"hlms/a.go", `import "` + module + `/internal/material"`, "above it"},
		{"gpu/internal/hal/a.go", `import "` + module + `/gpu/internal/device"`, "above it"},
		{"audio/a.go", ``, "no layer"},
		{"internal/audio/a.go", ``, "no layer"},
		{"scene/a.go", `import "` + module + `/internal/testkit/xvfb"`, "for tests"},
		{"a.go", `import "` + module + `/gpu/vulkan"`, "names the back end"},
		{"gpu/opengl/a.go", `import "` + module + `/gpu/vulkan"`, "other back end"},
		{"internal/demo/a.go", `import "github.com/go-gl/gl/v4.1-core/gl"`, "OpenGL"},
		{"gpu/opengl/a.go", "// #include <vulkan/vulkan.h>\nimport \"C\"", "Vulkan"},
	} {
		faults := importFaults(parse(t, c.file, "package a\n"+c.text))
		if len(faults) != 1 || !strings.Contains(faults[0], c.want) {
			t.Errorf("%s with %q: got %q, want one fault with %q", c.file, c.text, faults, c.want)
		}
	}
}

func TestEveryPackageIsDocumented(t *testing.T) {
	documented := map[string]bool{}
	for _, s := range sources(t) {
		documented[s.dir()] = documented[s.dir()] || s.Doc.Text() != ""
	}
	for dir, ok := range documented {
		if !ok {
			t.Errorf("the package in %s has no doc comment", dir)
		}
	}
}
