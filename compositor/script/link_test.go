package script_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	. "github.com/kiln-render/kiln/compositor/script"
)

func link(t *testing.T, s *Script, workspace string) *Plan {
	t.Helper()
	plan, err := s.Link(workspace)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// outline gives a line for each node and each pass.
func outline(p *Plan) []string {
	texture := func(i int) string { return p.Textures[i].Node + "." + p.Textures[i].Name }
	var lines []string
	for _, n := range p.Nodes {
		lines = append(lines, fmt.Sprintf("%s is %s after %v", n.Name, n.Definition, n.After))
		for _, pass := range n.Passes {
			line := pass.Kind.String() + " " + texture(pass.Target)
			for _, input := range pass.Inputs {
				line += " < " + texture(input)
			}
			if pass.Material != nil {
				line += " with " + pass.Material.Name
			}
			if pass.Kind == WarmUp {
				line += " " + pass.Mode.String()
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func TestLinkAndWarmUp(t *testing.T) {
	plan := link(t, parse(t, bloomSource(t)), "")
	warm := plan.WarmUp()
	quads := []string{
		"Blur is Blur after [0]",
		"render_quad Blur.blurred < Scene.hdr with Blur",
		"Again is Blur after [1]",
		"render_quad Again.blurred < Blur.blurred with Blur",
		"Combine is Combine after [0 2]",
		"render_quad .global_sum < Scene.hdr < Again.blurred with Add",
		"render_quad .output < .global_sum",
	}
	equal(t, append([]string{
		"Scene is Scene after []",
		"clear Scene.mirror", "render_scene Scene.mirror",
		"warm_up Scene.hdr collect", "render_scene Scene.hdr", "custom Scene.hdr",
	}, quads...), outline(plan))
	var warmed []string
	for _, node := range warm.Nodes {
		for _, pass := range node.Passes {
			warmed = append(warmed, fmt.Sprint(pass.Kind, " ", pass.Mode, " ", pass.IsQuad()))
		}
	}
	const scene, quad = "warm_up collect false", "warm_up collect true"
	equal(t, []string{scene, scene, scene, quad, quad, quad, "warm_up collect_and_trigger true"}, warmed)
	equal(t, plan.Nodes[0].Passes[1].Scene, warm.Nodes[0].Passes[0].Scene)
	equal(t, warm, warm.WarmUp())
	equal(t, PlanTexture{Texture: Texture{Name: "output"}, External: true}, plan.Textures[FinalOutput])
}

const someNodes = `
compositor_node Pass { in 0 a
out 0 a }
compositor_node Copy { in 0 to
in 1 from
target to { pass render_quad { material M
input 0 from } } }
compositor_node Fill { target global_g { pass clear { } } }
`

func TestLinkErrors(t *testing.T) {
	for _, bad := range []struct{ workspace, place, cause string }{
		{"", "f:9:1", "nothing is connected to the final output"},
		{"connect_output Nope 0", "f:10:1", `unknown node "Nope"`},
		{"connect_output Pass 1", "f:10:1", "no input channel 1"},
		{"connect Pass 1 Copy 0", "f:10:1", "no output channel 1"},
		{"connect_output Copy 0", "f:10:1", `input channel 1 ("from") of node "Copy" is not connected`},
		{"connect_output Pass 0\nconnect_external 1 Pass 0", "f:11:1", "connected twice"},
		{"alias Pass Copy", "f:10:1", "is the name of a node"},
		{"alias Pass B\nalias Pass C\nconnect B C\nconnect C Pass\nconnect Pass B\nconnect_output Copy 0\nconnect C 0 Copy 1",
			"f:10:1", `cycle: "B" -> "C" -> "Pass" -> "B"`},
		{"connect_output Pass 0\nconnect Pass 0 0 Copy 0 1", "f:7:9", `"from" and "to" are one texture`},
		{"connect_output Pass 0\nalias Fill F", "f:8:24", `declares no texture "global_g"`},
	} {
		_, err := parse(t, someNodes+"workspace W {\n"+bad.workspace+"\n}").Link("W")
		wantError(t, err, bad.place, bad.cause)
	}
}

func TestChoosingAWorkspace(t *testing.T) {
	s := parse(t, someNodes+`workspace A { connect_output Copy 0
		connect_external 3 Copy 1 }
		workspace B { connect_output Pass 0
		alias Fill Early
		texture global_g 1 1 target_format }`)
	equal(t, []string{"Early is Fill after []", "clear .global_g", "Pass is Pass after []"}, outline(link(t, s, "")))

	a := link(t, s, "A")
	equal(t, PlanTexture{Texture: Texture{Name: "external 3"}, External: true, Channel: 3}, a.Textures[a.Nodes[0].Passes[0].Inputs[0]], ignorePositions)

	_, err := s.Link("C")
	wantError(t, err, "f", `no workspace "C"; there is "A", "B"`)
	_, err = parse(t, someNodes).Link("")
	wantError(t, err, "f", "has no workspace")
}

func inCode() *Script {
	return &Script{
		Nodes: []Node{{
			Name: "Main", Inputs: []Ref{{Name: "window"}}, Textures: []Texture{{Name: "spare"}},
			Targets: []Target{{Texture: "window", Passes: []Pass{{Kind: Clear}, {Kind: RenderScene}}}},
		}},
		Workspaces: []Workspace{{Name: "W", Externals: []External{{Node: "Main"}}}},
	}
}

func TestDefinitionsInCode(t *testing.T) {
	passes := link(t, inCode(), "").Nodes[0].Passes
	equal(t, Load{Colour: LoadClear, Depth: LoadClear, Stencil: LoadClear}, passes[0].Load)
	equal(t, Load{Colour: LoadKeep, Depth: LoadKeep, Stencil: LoadKeep}, passes[1].Load)

	for cause, spoil := range map[string]func(*Script, *Texture, *Pass){
		`node "Main": target "window", pass 2: unknown kind`: func(_ *Script, _ *Texture, p *Pass) { p.Kind = 99 },

		"unknown load action": func(_ *Script, _ *Texture, p *Pass) { p.Load.Depth = 99 },
		"unknown policy":      func(_ *Script, _ *Texture, p *Pass) { p.Scene.Policy = 99 },
		"no render queue":     func(_ *Script, _ *Texture, p *Pass) { p.Scene.FirstQueue = -1 },
		"unknown format":      func(_ *Script, t *Texture, _ *Pass) { t.Format = 99 },
		"scale NaN":           func(_ *Script, t *Texture, _ *Pass) { t.Width.Scale = float32(math.NaN()) },
		"msaa -2":             func(_ *Script, t *Texture, _ *Pass) { t.Samples = -2 },
		"no input channel -1": func(s *Script, _ *Texture, _ *Pass) { s.Workspaces[0].Externals[0].Input = -1 },
		"node has no name":    func(s *Script, _ *Texture, _ *Pass) { s.Nodes[0].Name = "" },
		"more than 4096": func(s *Script, _ *Texture, _ *Pass) {
			s.Nodes[0].Targets[0].Passes = make([]Pass, 5000)
		},
	} {
		s := inCode()
		spoil(s, &s.Nodes[0].Textures[0], &s.Nodes[0].Targets[0].Passes[1])
		_, err := s.Link("")
		wantError(t, err, "", cause)
	}
}

func FuzzParseAndLink(f *testing.F) {
	f.Add(bloomSource(f))
	f.Add(someNodes + "workspace W { connect_output Pass 0\nconnect Pass Copy\nconnect_external 1 Copy 1 }")
	for _, bad := range badScripts {
		f.Add(bad.source)
	}
	for _, c := range expansions {
		f.Add(lines(c[0]))
	}
	f.Fuzz(func(t *testing.T, source string) {
		s, err := Parse("f", []byte(source))
		if err != nil {
			checkFuzzError(t, err)
			return
		}
		for _, w := range s.Workspaces {
			if plan, err := s.Link(w.Name); err != nil {
				checkFuzzError(t, err)
			} else {
				checkPlan(t, plan)
				checkPlan(t, plan.WarmUp())
			}
		}
	})
}

func checkFuzzError(t *testing.T, err error) {
	e, isError := errors.AsType[*Error](err)
	if isError && e.Pos.File != "f" || !isError && !errors.Is(err, errors.ErrUnsupported) || strings.ContainsAny(err.Error(), "\x00\x1b") {
		t.Fatalf("an error without a place, or with control characters: %q", err)
	}
}

func checkPlan(t *testing.T, p *Plan) {
	for i, n := range p.Nodes {
		for _, earlier := range n.After {
			if earlier >= i {
				t.Fatalf("node %d comes before node %d, which feeds it", i, earlier)
			}
		}
		for _, pass := range n.Passes {
			if pass.Target >= len(p.Textures) || pass.Load.Colour == LoadDefault {
				t.Fatalf("unresolved pass %+v", pass)
			}
			for _, input := range pass.Inputs {
				if input >= len(p.Textures) || input == pass.Target {
					t.Fatalf("bad input in %+v", pass)
				}
			}
		}
	}
}
