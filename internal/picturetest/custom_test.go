package picturetest

import (
	"image/color"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/glslang"
	"github.com/kiln-render/kiln/scene"
)

func library(t *testing.T, name, text string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAPieceWrittenForOgre(t *testing.T) {
	r := newRigWith(t, kiln.Options{
		Libraries: []string{library(t, "Mine_piece_all.glsl", `
@piece( custom_passBuffer ) float2 shift; float green, unset; // by name
@end
@piece( custom_materialBuffer ) float3 glow; @end
@piece( custom_vs_preTransform ) worldPosition.xy += passBuf.shift; @end
@piece( custom_ps_functions ) float rsqrt( float own ) { return own; } @end
@piece( custom_ps_posExecution )
	outPs_colour0.xyz = saturate( material.glow + lerp( float3( passBuf.unset ), float3( 0, pass.green, 0 ), rsqrt( 0.5 ) ) );
@end
`)},
		Listeners: []hlms.Listener{{Name: "mine", PreparePassHash: func(_ *hlms.Hlms, pass *hlms.Pass) {
			pass.SetUniform("green", mgl32.Vec4{0.5})
			pass.SetUniform("shift", mgl32.Vec4{1, 0})
		}}},
	})
	d := unlit.Material{}.Datablock()
	r.show(d)
	r.draw().expect("without the uniform", 0.5, 0, vec{0, 0.25, 0}, 1)
	d.SetUniform("glow", mgl32.Vec4{0.5, 0, 7})
	p := r.draw()
	p.expect("with it", 0.5, 0, vec{0.5, 0.25, 1}, 1)
	p.expectAlpha("where the square has left", -0.5, 0, 0)
}

// firstRelease is what "viewer shader templates" wrote then. It must never change.
const firstRelease = "testdata/first"

func firstFolders(t *testing.T, folders ...string) kiln.Options {
	dir := t.TempDir()
	for _, folder := range folders {
		if err := os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join(firstRelease, folder))); err != nil {
			t.Fatal(err)
		}
	}
	return kiln.Options{Templates: dir}
}

// firstPieces returns libraries that put the pieces of some files of Common in place of today's.
func firstPieces(t *testing.T, files ...string) (o kiln.Options) {
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(firstRelease, "Common", file))
		if err != nil {
			t.Fatal(err)
		}
		undefined := regexp.MustCompile(`@piece(\(.*?\))`).ReplaceAll(text, []byte("@undefpiece$1 $0"))
		o.Libraries = append(o.Libraries, library(t, file, string(undefined)))
	}
	return o
}

type frontEnd struct{}

func (frontEnd) Validate(stage gpu.Stage, source string) error {
	return glslang.Validate(stage, source)
}

func TestAllCompilesAmongTheFirstReleasesTemplates(t *testing.T) {
	if backend.name != "OpenGL" {
		return // it uses neither, so once is enough
	}
	for name, options := range map[string]kiln.Options{
		"Common":    firstFolders(t, "Common"),
		"the types": firstFolders(t, "Pbs", "Unlit", "Quad", "Plain"),
		"pieces":    firstPieces(t, "Pass_piece_all.glsl", "Mesh_piece_ps.glsl", "Maps_piece_ps.glsl", "ToneMap_piece_ps.glsl"),
	} {
		t.Run(name, func(t *testing.T) {
			options.Settings = kiln.Settings{Shadows: true, Bloom: true, SSAO: true}
			renderer, err := kiln.New(null.Open(null.Options{Validator: frontEnd{}}), options)
			r := &rig{Renderer: renderer, t: t}
			r.check(err)
			defer func() { r.check(r.Close()) }()
			glass := matte(1)
			glass.Transmission = &pbs.Transmission{Factor: 1}
			holed := glass.Datablock()
			holed.SetPiece("custom_ps_preLights", "if( vPosition.x > 0.0 ) discard;")
			r.add(square(), holed, scene.Transform{})
			r.add(square(), unlit.Material{Alpha: hlms.Blend}.Datablock(), scene.Transform{})
			r.check(r.WarmUp(t.Context(), kiln.WarmUpOptions{Thorough: true}))
			if failed := r.PSOStats().Failed; failed > 0 {
				t.Errorf("%d spare PSOs failed", failed)
			}
		})
	}
}

func TestTheFirstReleasesTemplatesStillDraw(t *testing.T) {
	workspace, err := compositor.LoadWorkspace(filepath.Join(firstRelease, "default.compositor"))
	if err != nil {
		t.Fatal(err)
	}
	for name, options := range map[string]kiln.Options{
		"the whole folder":      {Templates: firstRelease, Workspace: workspace},
		"Common":                firstFolders(t, "Common"),
		"Pbs":                   firstFolders(t, "Pbs"),
		"varyings and maps":     firstPieces(t, "Mesh_piece_all.glsl", "Maps_piece_ps.glsl"),
		"vertices, pass, light": firstPieces(t, "Mesh_piece_vs.glsl", "Pass_piece_all.glsl", "Lights_piece_ps.glsl"),
	} {
		t.Run(name, func(t *testing.T) {
			// Far enough out for the origin to follow the camera, if it may.
			const far = 5000
			r := newRigWith(t, options)
			r.Settings.Shadows, r.Settings.CameraWorld = true, mgl32.Translate3D(far, 0, 5)
			m := matte(1)
			m.BaseColorMap = paint(2, 2, false, func(int, int) color.NRGBA { return color.NRGBA{102, 102, 102, 255} })
			d := m.Datablock()
			r.add(square(), d, scene.At(far, 0, 0))
			r.add(square(), d, scaled(scene.At(far+0.5, 0, 1), 0.2, 0.2, 1))
			r.light(scene.Light{Color: mgl32.Vec3{math.Sqrt2, 0, 0}, Intensity: math.Pi}, tilted(45))
			r.check(r.Scene().SetLight(r.node(scene.At(far-0.5, 0.7, 1)), &scene.Light{Kind: scene.Point, Color: mgl32.Vec3{0, 1, 0}, Intensity: math.Pi}))
			p := r.draw()
			p.expect("under both lights", -0.5, 0.7, vec{0.4, 0.4, 0}, 3)
			if shaded := p.at(-0.5, 0); shaded.R > 10 || shaded.G < 100 {
				t.Errorf("in the red light's shadow, the pixel is %v", shaded)
			}
			if name == "Common" {
				r.Settings.DebugView, r.Settings.NoEnvironment = kiln.DebugBaseColor, false
				r.draw().expect("a debug view", -0.5, 0.7, grey(0.4), 3)
			}
		})
	}
}
