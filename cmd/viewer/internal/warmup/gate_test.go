package warmup

import (
	"os"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/internal/testkit/gltftest"
)

func (s *shop) piece(name, text string) {
	s.write("lib/Mine_piece_ps.glsl", []byte("@piece( "+name+" )\n"+text+"\n@end\n"))
}

func TestACheckSaysWhichCacheAnswered(t *testing.T) {
	s := newShop(t)
	s.model("m/a.glb", "plain")
	s.run(0, "warmup m --minimal")
	s.export("cache")
	if r := s.run(0, "cache check m --shipped-cache exported"); r.stderr != "" {
		t.Errorf("with all of it shipped: %s", r.stderr)
	}
	s.model("m/b.glb", "blended")
	s.run(0, "warmup m --minimal")
	s.run(0, "cache check m --shipped-cache exported").warns("--shipped-only", `material "blended"`)
	s.run(1, "cache check m --shipped-cache exported --shipped-only").prints(`material "blended"`)
	s.run(2, "cache check m --shipped-only")

	for _, misspelt := range []string{"--cache cahce", "--shipped-cache cahce"} {
		if r := s.run(1, "cache check m "+misspelt).warns("cahce"); strings.Contains(r.stdout+r.stderr, "PSO") {
			t.Errorf("%s: %s%s", misspelt, r.stdout, r.stderr)
		}
	}
	s.check(os.Mkdir(s.path("empty"), 0o777))
	s.run(1, "cache check m --cache empty").prints("missing PSO").warns("no cache")
}

func TestACheckFindsMistakesInPieces(t *testing.T) {
	s := newShop(t)
	s.model("a.glb", "unlit")
	s.run(0, "warmup a.glb --minimal")
	const check, hook = "cache check a.glb --library lib", "custom_ps_posExecution"
	s.piece(hook, "outPs_colour0.r = 1.0;")
	s.run(0, check)
	s.piece(hook, "outColor.g = 1.0;\noutColor.r = 1.0")
	s.run(1, check).warns("Mine_piece_ps.glsl:3:1", "semicolon", `"Unlit"`)
	s.piece(hook, "@property( open")
	s.run(1, check).warns("Mine_piece_ps.glsl:")
	s.piece("custom_materialBuffer", "float a;\n mat4 b;")
	s.run(1, check).warns("Mine_piece_ps.glsl:3:2", "mat4 b")
	s.piece("custom_ps_postExecution", "discard;")
	s.run(0, check).warns(`did you mean "custom_ps_posExecution"`)
}

func TestAWarmUpFailsOnlyForTypesThatAreDrawn(t *testing.T) {
	s := newShop(t)
	s.fault = refusesUnlit
	s.model("a.glb", "plain")
	s.model("b.glb", "unlit")
	s.piece("custom_ps_posMaterialLoad", "@property( hlms_type_unlit )"+unlitMistake+" @end")
	if stats, _ := s.stats(0, "warmup a.glb --library lib"); stats.PSOs.Failed != 0 {
		t.Errorf("stats = %+v", stats)
	}
	s.run(0, "warmup a.glb --library lib").warns("general Unlit shader fails", "hlms_type_unlit")
	stats, r := s.stats(1, "warmup a.glb b.glb --library lib --specialize never")
	r.warns(`Hlms type "Unlit"`)
	if stats.ScenesFailed != 1 || stats.Scenes[0].Error != "" || !strings.Contains(stats.Scenes[1].Error, "Mine_piece_ps.glsl:2") {
		t.Errorf("scenes = %+v", stats.Scenes)
	}
}

func TestAWarmUpReportsEachScene(t *testing.T) {
	s := newShop(t)
	s.model("m/a.glb", "plain")
	f := gltftest.New()
	texture := f.Add("textures", gltftest.Object{"source": f.Add("images", gltftest.Object{"uri": "gone.png"})})
	f.Show(gltftest.Object{"mesh": f.Mesh(f.Quad().With("material", f.Add("materials", gltftest.Object{"emissiveTexture": gltftest.Object{"index": texture}})))})
	s.write("m/b.glb", f.GLB())

	got := decode[printed]([]byte(s.run(0, "warmup m --minimal --json").stdout))
	if !got.OK || got.ScenesFailed != 0 || got.PSOs.Total == 0 || got.Scenes[0].Warnings != 0 || got.Scenes[1].Warnings != 1 {
		t.Errorf("with a warning: %+v", got)
	}
	s.run(0, "cache check m")
	s.run(1, "cache check m --strict").warns("b.glb")

	s.write("m/c.glb", []byte("rubbish"))
	stats, r := s.stats(1, "warmup m --minimal --json --strict")
	got = decode[printed]([]byte(r.stdout))
	if got.OK || len(got.Errors) != 2 || stats.ScenesFailed != 2 || !strings.Contains(stats.Scenes[1].Error, "--strict") {
		t.Errorf("when strict: %+v", got)
	}
}
