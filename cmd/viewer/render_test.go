package main

import (
	"bytes"
	"encoding/json"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/internal/testkit/gltftest"
)

// sign is an unlit red square that faces +Z and has no back, far from the origin.
func sign(image string) *gltftest.File {
	type object = gltftest.Object
	f := gltftest.New()
	pbr := object{"baseColorFactor": []float32{1, 0, 0, 1}}
	if image != "" {
		pbr["baseColorTexture"] = f.TextureAt(image)
	}
	red := f.Add("materials", object{"name": "paint", "pbrMetallicRoughness": pbr, "extensions": object{"KHR_materials_unlit": object{}}})
	f.Show(object{"name": "sign \x1b[0m", "mesh": f.Mesh(f.Quad().With("material", red)), "translation": []float32{10, 20, 30}})
	return f
}

// redShare decodes a picture, and returns its format and how much of it is red.
func redShare(t *testing.T, data []byte) (share float64, format string) {
	t.Helper()
	picture, format, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	size := picture.Bounds().Size()
	for i := range size.X * size.Y {
		if r, g, _, _ := picture.At(i%size.X, i/size.X).RGBA(); r > 0xc000 && g < 0x4000 {
			share++
		}
	}
	return share / float64(size.X*size.Y), format
}

func statsIn(t *testing.T, dir string) (stats app.Stats) {
	t.Helper()
	if err := json.Unmarshal(read(t, dir, "stats.json"), &stats); err != nil {
		t.Fatal(err)
	}
	return stats
}

func TestBatchesSequencesAndFormats(t *testing.T) {
	dir := folderWithModel(t)
	write(t, dir, "sign %d.glb", string(sign("").GLB()))
	write(t, dir, "cut.glb", "glTF")
	render := func(args ...string) result {
		return viewer(t, dir, append([]string{"render", "--size", "32x32", "--msaa", "1", "--stats", "stats.json"}, args...)...)
	}

	r := render("red.glb", "cut.glb", "sign %d.glb", "-o", "out/{name}/%02d.png", "--frames", "4", "--turntable", "--orbit", "0,90")
	if stats := statsIn(t, dir); r.status != 1 || !strings.Contains(r.stderr, `1 of 3 scenes failed: ["cut.glb"]`) ||
		stats.ScenesFailed != 1 || stats.Scenes[1].Error == "" || len(stats.Scenes[2].Outputs) != 4 || len(stats.Frames) != 8 {
		t.Fatalf("%+v, with the statistics %+v", r, stats)
	}
	for frame, want := range map[string]bool{"00": true, "01": false, "02": false, "03": false} {
		if share, _ := redShare(t, read(t, dir, "out/sign %d/"+frame+".png")); (share > 0.3) != want {
			t.Errorf("in frame %s of the turntable, %.2f is red", frame, share)
		}
	}

	alone := render("sign %d.glb", "-o", "-", "--frames", "4", "--turntable", "--orbit", "0,90")
	var stream []byte
	for _, frame := range []string{"00", "01", "02", "03"} {
		stream = append(stream, read(t, dir, "out/sign %d/"+frame+".png")...)
	}
	if alone.status != 0 || alone.stdout != string(stream) {
		t.Errorf("alone and on standard output, the frames differ from those of the batch: %s", alone.stderr)
	}

	// The sign faces up once Z is, and the target is still in the file's axes.
	r = render("sign %d.glb", "-o", "x.JPG", "--up", "z", "--orbit", "0,0", "--target", "10,20,30")
	if share, format := redShare(t, read(t, dir, "x.JPG")); r.status != 0 || format != "jpeg" || share < 0.75 || share > 0.95 {
		t.Errorf("%+v: %.2f of the %s is red", r, share, format)
	}
}

func TestNoPictureOverwritesAnother(t *testing.T) {
	dir := folderWithModel(t)
	for _, name := range []string{"red.gltf", "red1.glb"} {
		write(t, dir, name, string(read(t, dir, "red.glb")))
	}
	common := []string{"render", "--backend", "null", "--size", "2x2", "red.glb"}
	r := mustRun(t, dir, append(common, "demo:kinds-1", "red.gltf", "-o", "{name}.png", "--stats", "stats.json")...)
	files, _ := filepath.Glob(filepath.Join(dir, "*.png"))
	if len(files) != 3 || !slices.Contains(files, filepath.Join(dir, "red-2.png")) || !strings.Contains(r.stderr, "red-2") {
		t.Errorf("%+v wrote %q", r, files)
	}
	if frames := statsIn(t, dir).Frames; frames[0].Draws != 1 || frames[2].Draws != 1 {
		t.Errorf("the demo left something behind: %+v", frames)
	}
	r = viewer(t, dir, append(common, "red1.glb", "-o", "{name}%d.png", "--frames", "11")...)
	if r.status != 1 || !strings.Contains(r.stderr, `"red10.png" would overwrite a picture of "red.glb"`) {
		t.Errorf("%+v", r)
	}
}

func TestStrict(t *testing.T) {
	dir := t.TempDir()
	picture := string(gltftest.PNG(image.NewGray(image.Rect(0, 0, 8, 8))))
	write(t, dir, "sound.png", picture)
	write(t, dir, "cut.png", picture[:len(picture)-20])
	for _, name := range []string{"sound", "cut", "missing"} {
		write(t, dir, name+".glb", string(sign(name+".png").GLB()))
	}
	render := []string{"render", "missing.glb", "sound.glb", "cut.glb", "-o", "out/{name}.png", "--backend", "null", "--size", "8x8"}
	mustRun(t, dir, render...) // and the cache must not hide the warnings
	if r := viewer(t, dir, append(render, "--strict")...); r.status != 1 || !strings.Contains(r.stderr, `failed: ["missing.glb" "cut.glb"]`) {
		t.Errorf("%+v", r)
	}
	for name, want := range map[string]int{"sound": 0, "cut": 1, "missing": 1} {
		if r := viewer(t, dir, "inspect", name+".glb", "--strict"); r.status != want {
			t.Errorf("inspecting %s: %+v", name, r)
		}
	}
}

func TestRequireWarmNamesPSOs(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "sign.glb", string(sign("").GLB()))
	render := func(args ...string) result {
		return viewer(t, dir, append([]string{"render", "sign.glb", "-o", "x.png", "--size", "8x8", "--msaa", "1"}, args...)...)
	}
	named := func(r result, fault string) bool {
		return r.status == 1 && slices.ContainsFunc(strings.Split(r.stderr, "\n"), func(line string) bool {
			return strings.Contains(line, `material "paint"`) && strings.Contains(line, ", PSO ") && strings.HasSuffix(line, fault)
		})
	}
	if r := render("--backend", "null", "--require-warm", "--warmup=false"); !named(r, "compiled, expanded, missed") {
		t.Errorf("cold: %+v", r)
	}
	if r := render("--backend", "null", "--require-warm=strict"); r.status != 0 || r.stderr != "" {
		t.Errorf("warm: %+v", r)
	}
	if r := render("--backend", "null", "--require-warm", "--set", "mine=1"); !named(r, "expanded") {
		t.Errorf("with another property: %+v", r)
	}
	// The cache that the other back end has filled stays as it is.
	if err := os.Rename(filepath.Join(dir, "caches", "kiln"), filepath.Join(dir, "shipped")); err != nil {
		t.Fatal(err)
	}
	if r := render("--no-cache", "--shipped-cache", "shipped", "--require-warm=strict"); !named(r, ": compiled") {
		t.Errorf("on another back end, strictly: %+v", r)
	}
	if r := render("--no-cache", "--shipped-cache", "shipped", "--require-warm"); r.status != 0 || !strings.Contains(r.stderr, "--require-warm=strict") {
		t.Errorf("on another back end: %+v", r)
	}
}

func TestSetReachesShaders(t *testing.T) {
	dir := folderWithModel(t)
	write(t, dir, "Mine_piece_ps.glsl", "@piece( custom_ps_posExecution )// stripes: @value( stripes )\n@end\n")
	mustRun(t, dir, "render", "red.glb", "-o", "x.png", "--backend", "null", "--library", ".", "--set", "stripes=1", "--set", "stripes=-12", "--dump-shaders", "dump")
	files, _ := filepath.Glob(filepath.Join(dir, "dump", "*_ps.glsl"))
	if !slices.ContainsFunc(files, func(file string) bool { return bytes.Contains(read(t, "", file), []byte("// stripes: -12")) }) {
		t.Errorf("none of %q has the value", files)
	}
}

func TestInspect(t *testing.T) {
	dir := folderWithModel(t)
	f := sign("gone.png")
	f.Show(gltftest.Object{"name": "post", "children": []int{f.Add("nodes", gltftest.Object{"name": "nail", "mesh": 0, "translation": []float32{10, 20, 34}})}})
	write(t, dir, "sign.gltf", string(f.GLTF()))
	var got struct {
		Nodes []struct {
			Name   string
			Parent int
		}
		Materials []struct {
			Name, Type string
			Maps       []struct{ Name string }
		}
		Meshes     []struct{ Triangles int }
		Animations []struct{ Duration float64 }
		Warnings   []struct{ Path string }
		Triangles  int
		Bounds     struct{ Min, Max [3]float64 }
		Orbit      struct{ Target [3]float64 }
	}
	inspect := func(args ...string) {
		if err := json.Unmarshal([]byte(mustRun(t, dir, append(args, "--json")...).stdout), &got); err != nil {
			t.Fatal(err)
		}
	}
	inspect("inspect", "sign.gltf")
	if len(got.Nodes) != 3 || got.Nodes[0].Name != "sign \x1b[0m" || got.Nodes[1].Parent != 2 || got.Nodes[2].Parent != -1 ||
		len(got.Meshes) != 1 || got.Triangles != 4 || len(got.Materials) != 1 || got.Materials[0].Type != "Unlit" || got.Materials[0].Maps[0].Name != "baseColorMap" ||
		len(got.Warnings) != 1 || got.Warnings[0].Path != "images[0]" ||
		got.Bounds.Min != [3]float64{9, 19, 30} || got.Bounds.Max != [3]float64{11, 21, 34} || got.Orbit.Target != [3]float64{10, 20, 32} {
		t.Errorf("got %+v", got)
	}
	if inspect("inspect", "red.glb"); len(got.Animations) != 1 || got.Animations[0].Duration != 1 {
		t.Errorf("got %+v", got)
	}
	if inspect("inspect", "demo:kinds-3"); len(got.Materials) < 3 {
		t.Errorf("got %+v", got)
	}
	text := mustRun(t, dir, "inspect", "sign.gltf").stdout
	if !strings.Contains(text, "\n  2 \"post\"\n    1 \"nail\": mesh 0 in material 0\n") || strings.Contains(text, "\x1b") {
		t.Errorf("the text is %s", text)
	}
}
