package hlms

import (
	"io/fs"
	"strings"
	"sync"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/shaders"
)

// A user's copy of a piece from the first release's Common may stand among today's
// templates, which expect more of it. What it lacks is made up here from what it has.

const (
	firstPassEnd = "vec4 lights[128 * 3];"
	passEnd      = "} pass;"
)

// laterPassMembers are those that PassBlock has gained, on one line.
var laterPassMembers = sync.OnceValue(func() string {
	text, _ := fs.ReadFile(shaders.Common, "Pass_piece_all.glsl") // it is embedded
	_, members, _ := strings.Cut(string(text), firstPassEnd)
	members, _, _ = strings.Cut(members, passEnd)
	return strings.Join(strings.Fields(notCode.ReplaceAllString(members, "")), " ")
})

// everyLight walks pass.lights where today's Pbs would walk a cluster's list.
const everyLight = `#define kilnFindShadows( position, normal ) findShadows( position + pass.origin.xyz, normal )
#define kilnFirstLink() 0
#define kilnLights max( pass.lightCount, 1 )
#define kilnNextLight( link, position, toLight ) incomingLight( ( ( link = ( link + 1 ) % kilnLights ) + kilnLights - 1 ) % kilnLights, position + pass.origin.xyz, toLight )
`

// twoLookUps keeps a user's environmentIrradiance in use.
const twoLookUps = `#define kilnEnvironment( direction, roughness, normal, radiance, irradiance ) radiance = environmentRadiance( direction, roughness ), irradiance = environmentIrradiance( normal )
`

func (t *stageText) bridgeReleases(stage gpu.Stage) {
	if !strings.Contains(t.body, passEnd) {
		return
	}
	has := func(text string) bool { return strings.Contains(t.body, text) }
	if has(firstPassEnd) && !has("vec4 relativeEye;") {
		t.body = strings.Replace(t.body, passEnd, laterPassMembers()+passEnd, 1)
	}

	const bias = "#define LEVEL_BIAS pass.mipBias"
	if has("const float LEVEL_BIAS") {
		t.body = strings.Replace(t.body, bias, "", 1)
	} else if t.lacks("LEVEL_BIAS") {
		t.preamble += bias + "\n"
	}
	if t.lacks("kilnDebugView") {
		t.preamble += "#define kilnDebugView( n, color, r, m, o, e ) vec4( debugView( n, ( color ).rgb, r, m, o, e ), outColor.a )\n"
	}
	if t.lacks("kilnNextLight") {
		t.preamble += everyLight
	}
	if t.lacks("kilnEnvironment") {
		t.preamble += twoLookUps
	}

	switch vertex := stage == gpu.VertexStage; {
	case vertex && t.lacks("vRelative"):
		t.preamble += "#define vRelative kilnRelative\n" // which nothing reads again
	case t.lacks("vRelative"):
		t.preamble += "#define vRelative ( vPosition - pass.origin.xyz )\n"
	case vertex && has("#define vRelative") && !has("vRelative ="):
		t.body = aroundMain(t.body, "kilnInWorld", "", "vRelative = vPosition - pass.origin.xyz;")
	}
}
