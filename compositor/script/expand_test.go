package script_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/kiln-render/kiln/compositor/script"
)

var expansions = map[string][2]string{
	"an heir's statements win, and unnamed blocks merge": {
		`abstract pass base { rq_first 1 | rq_last 9 | load { all clear | clear_depth 0.5 } }
		compositor_node N { target global_t { pass render_scene : base { rq_first 2 | load { depth load } } } }`,
		`compositor_node N { target global_t { pass render_scene { rq_first 2 | rq_last 9 | load { all clear | depth load | clear_depth 0.5 } } } }`,
	},
	"named blocks merge, and the base's others keep their places": {
		`compositor_node N { target global_t -Y : base { pass render_scene { rq_first 2 } | pass custom own { } } }
		abstract target base { pass clear { } | pass render_scene { rq_last 9 } | pass generate_mipmaps { } }`,
		`compositor_node N { target global_t 3 { pass clear { } | pass render_scene { rq_first 2 | rq_last 9 } | pass generate_mipmaps { } | pass custom own { } } }`,
	},
	"declarations are replaced": {
		`abstract material A { shader a | param x 1 | param y 2 } | material B : A { shader b | param x 3 }`,
		`material B { shader b | param y 2 | param x 3 }`,
	},
	"the later of several bases wins": {
		`abstract material A { shader a | blend add } | abstract material B { blend alpha } | material C : A B { }`,
		`material C { shader a | blend alpha }`,
	},
	"wildcards": {
		`abstract target base { pass clear { } | pass render_scene { } } | compositor_node N { target global_t : base { pass * { num_initial 1 } } }`,
		`compositor_node N { target global_t { pass clear { num_initial 1 } | pass render_scene { num_initial 1 } } }`,
	},
	"variables": {
		`set $alpha 0.5 | abstract pass base { set $rgb "0 0 0" | set $n 3 | colour_value $rgb $alpha | num_initial $n }
		compositor_node "$N" { set $rgb "1 $alpha 0" | target global_t { pass clear : base { } | pass clear : base { set $n 4 } } }`,
		`compositor_node "$N" { target global_t { pass clear { colour_value 1 0.5 0 0.5 | num_initial 3 } | pass clear { colour_value 1 0.5 0 0.5 | num_initial 4 } } }`,
	},
}

func lines(text string) string { return strings.ReplaceAll(text, "|", "\n") }

func TestInheritanceAndVariables(t *testing.T) {
	for name, c := range expansions {
		t.Run(name, func(t *testing.T) { equal(t, parse(t, lines(c[1])), parse(t, lines(c[0])), ignorePositions) })
	}
}

func TestImports(t *testing.T) {
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"lib/common": "set $x 7|material Shared { shader s.glsl }|material Replaced { shader r.glsl|param x 1 }",
		"lib/left":   "import * from common", "right": "import Shared from ./lib/common",
		"a": "import * from b", "b": "import * from a", "rival": "material Shared { shader x }",
	} {
		files[name] = &fstest.MapFile{Data: []byte("\ufeff" + lines(text))}
	}
	s, err := ParseIn(files, "main", []byte(lines(
		"import * from lib/left|import * from right|import * from Kiln/default.compositor|material Replaced : Replaced { param x $x }")))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, parse(t, lines("material Shared { shader lib/s.glsl }|material Replaced { shader lib/r.glsl|param x 7 }")).Materials, s.Materials, ignorePositions)
	equal(t, []string{"lib/common", "lib/left", "right"}, s.Imports)
	link(t, s, "Default")

	for _, bad := range [][3]string{
		{"import * from a", "b:1:15", `cycle: "a" -> "b" -> "a"`},
		{"import * from main", "main:1:15", `cycle: "main" -> "main"`},
		{"import * from none", "main:1:15", "does not exist"},
		{"import * from right|material M : Replaced { }", "main:2:14", "to inherit from"},
		{"import * from right|import * from rival", "rival:1:1", "already declared, at lib/common:2:1"},
	} {
		_, err := ParseIn(files, "main", []byte(lines(bad[0])))
		wantError(t, err, bad[1], bad[2])
	}
}

func TestShadowNode(t *testing.T) {
	plan := link(t, parse(t, lines(`compositor_node_shadow S {
		texture atlas 2048 1024 PFG_D32_FLOAT | technique pssm | num_splits 2 | pssm_lambda 0.5
		shadow_map 0 atlas uv 0 0 0.5 1 light 0 split 1 | technique focused | shadow_map 1 atlas uv 0.5 0 0.25 0.5 light 1
		shadow_map_target_type directional spot { shadow_map 0 1 { pass render_scene { rq_last 50 } } }
		shadow_map_target_type point { shadow_map_repeat 1 { target cube +X { pass render_scene { } } | shadow_map { pass compute { job Blur } } } }
	}
	compositor_node N { in 0 out | target out { pass render_scene { shadows S | light_visibility_mask 2 } } }
	workspace W { connect_output N 0 }`)), "")
	pass := plan.Nodes[0].Passes[0]
	var got []string
	for _, m := range pass.ShadowNode.Maps {
		got = append(got, fmt.Sprint(m.Technique, m.Light, m.Split, m.Splits, m.Lambda, m.Width.Pixels, m.Height.Pixels, m.LightTypes, m.Casters.LastQueue))
	}
	equal(t, []string{"pssm 0 1 2 0.5 1024 1024 5 50", "focused 1 0 2 0.5 512 512 7 50"}, got)
	equal(t, []Keyword{{Text: "pass compute", In: "compositor_node_shadow"}}, pass.ShadowNode.Ignored, ignorePositions)
	equal(t, 2, pass.Scene.Lights())
}

func TestExecutionMaskChoosesPassesAndTheirStencil(t *testing.T) {
	plan := link(t, parse(t, lines(`compositor_node N { in 0 out | target out {
		pass clear { } | pass stencil { ref_value 7 | execution_mask 2 } | pass render_scene { } | pass render_scene { execution_mask 0 } } }
	workspace W { connect_output N 0 }`)), "")
	for mask, want := range map[uint8]string{1: "clear 0, render_scene 0, ", 2: "stencil 7, render_scene 7, ", 0: ""} {
		got := ""
		for pass := range plan.Executing(mask).Passes {
			got += fmt.Sprint(pass.Kind, pass.Stencil.Reference, ", ")
		}
		equal(t, want, got)
	}
}
