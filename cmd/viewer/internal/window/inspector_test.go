package window

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/pso"
)

// pair returns a red card left of a green one, which are 2 wide and 4 apart. Spare
// nodes come before them.
func pair(spare int, right []float32) *gltftest.File {
	f := gltftest.New()
	f.Use("KHR_materials_unlit")
	for i := range spare {
		f.Show(object{"name": fmt.Sprint("spare ", i)})
	}
	for i, name := range []string{"left", "right"} {
		material := f.Add("materials", object{
			"name": name + " paint", "pbrMetallicRoughness": object{"baseColorFactor": [][]float32{{1, 0, 0, 1}, right}[i]},
			"extensions": object{"KHR_materials_unlit": object{}},
		})
		f.Show(object{"name": name, "mesh": f.Mesh(f.Quad().With("material", material)), "translation": []int{4*i - 2, 0, 0}})
	}
	return f
}

var greenPaint = []float32{0, 1, 0, 1}

// export replaces a model's file, as an exporter does.
func export(t *testing.T, f *gltftest.File, file string) {
	t.Helper()
	if err := os.Rename(f.Write(t, "export.glb"), file); err != nil {
		t.Fatal(err)
	}
}

func (r *rig) pixelOf(point mgl32.Vec3) pointerMove {
	at := r.project(point)
	return pointerMove{float64(at.X()), float64(at.Y())}
}

func (r *rig) clickOn(at pointerMove) {
	r.t.Helper()
	r.drag(primary, at, pointerMove{at.x + 1, at.y})
	r.settle()
}

// row returns the first of the inspector's rows that has a text.
func (r *rig) row(text string) panels.Row {
	r.t.Helper()
	for _, list := range r.view().Inspector.Lists {
		for i := range list.Len {
			if row := list.Row(i); row.Text == text {
				return row
			}
		}
	}
	r.t.Fatalf("the inspector has no row %q", text)
	return panels.Row{}
}

func (r *rig) expectWidth(what string, low, high float32) {
	r.t.Helper()
	r.settle()
	if box := r.current.Scene().Bounds(); mgl32.Abs(box.Min.X()-low)+mgl32.Abs(box.Max.X()-high) > 1e-3 {
		r.t.Errorf("%s: X goes from %g to %g, want %g to %g", what, box.Min.X(), box.Max.X(), low, high)
	}
}

func TestSelectingHidingAndIsolating(t *testing.T) {
	r := open(t, pair(0, greenPaint).Write(t, "pair.glb"), "--orbit", "0,90,12", "--specialize", "always")
	view := r.current.camera.Goal
	r.press("N")
	r.clickOn(r.pixelOf(mgl32.Vec3{2, 0, 0}))
	if !r.row("right").Chosen || r.row("Material").Value != "right paint" || r.row("Tier").Value != "own PSO" || r.row("Triangles").Value != "2" || r.current.camera.Goal != view {
		t.Errorf("a click on the right card gave %+v, and the camera %+v", r.details(), r.current.camera.Goal)
	}
	if corner, m := r.pixelOf(mgl32.Vec3{3, 1, 0}), r.view().Marker; corner.strayed(pointerMove{m.Max.X(), m.Min.Y()}, 0.1) {
		t.Errorf("the marker is %+v, and the card's corner at %v", m, corner)
	}

	r.press("O")
	r.expectWidth("isolated", 1, 3)
	r.press("O", "X")
	r.expectWidth("hidden", -3, -1)
	r.send(keystroke{name: "X", shift: true})
	r.expectWidth("all shown", -3, 3)

	// The first row of the tree, and then its eye.
	r.clickOn(pointerMove{100, 98})
	r.clickOn(pointerMove{227, 98})
	if r.expectWidth("the eye", 1, 3); !r.row("left").Chosen || r.row("left").Shown.On {
		t.Errorf("the first row is %+v", r.row("left"))
	}
	if r.clickOn(r.pixelOf(mgl32.Vec3{-2, 0, 0})); r.current.outline.selected != none {
		t.Error("a click on a hidden card left a selection")
	}
}

func TestALongTreeScrollsAndLeavesTheCameraAlone(t *testing.T) {
	r := open(t, pair(500, greenPaint).Write(t, "long.glb"))
	r.press("N")
	r.settle()
	view, first := r.current.camera.Goal, pointerMove{100, 98}
	r.send(first, wheel(-10))
	r.settle()
	if r.clickOn(first); r.current.outline.selected != 30 || r.current.camera.Goal != view {
		t.Errorf("after ten notches the first row is node %d, and the camera %+v", r.current.outline.selected, r.current.camera.Goal)
	}
	r.drag(primary, pointerMove{240, 98}, pointerMove{240, 590})
	r.settle()
	if r.clickOn(first); r.current.outline.selected < 470 {
		t.Errorf("at the scroll bar's end the first row is node %d", r.current.outline.selected)
	}
}

func TestZoomAndPivotFollowThePointer(t *testing.T) {
	r := open(t, pair(0, greenPaint).Write(t, "pair.glb"), "--orbit", "0,90,12")
	point := mgl32.Vec3{2.5, 0.5, 0}
	at := r.pixelOf(point)
	r.send(at, wheel(4))
	if r.settle(); r.pixelOf(point).strayed(at, 0.25) || r.current.camera.Pose.Radius > 8 {
		t.Errorf("zooming took the point from %v to %v, at %+v", at, r.pixelOf(point), r.current.camera.Pose)
	}
	r.drag(buttonChange{primary: true, double: true}, at, at)
	if r.settle(); r.current.camera.Pose.Target.Sub(widen(point)).Len() > 0.02 {
		t.Errorf("the pivot is %v", r.current.camera.Pose.Target)
	}
}

func TestTheListsChoose(t *testing.T) {
	f := fullCard()
	f.Add("scenes", object{"name": "back only", "nodes": []int{1}})
	r := open(t, f.Write(t, "full.glb"))
	r.press("N")
	r.hud.tab = sceneTab
	for _, name := range []string{"long", "night", "front", "Speed"} {
		r.row(name).Click()
	}
	state := func() string { return fmt.Sprint(r.animationName(), r.variantName(), r.cameraName(), r.speed()) }
	if step, _ := r.current.advance(time.Second); state() != "longnightfront×2" || step != 0 || r.current.playback.Instance.Time() < 2 {
		t.Errorf("the lists chose %s, and a second played %g", state(), r.current.playback.Instance.Time())
	}

	before := r.current.playback.Content
	r.press("Space", "R")
	r.until("the reload", func() bool { return r.current.playback.Content != before })
	if p := &r.current.playback; state() != "longnightfront×2" || !p.paused || p.Instance.Time() < 2 {
		t.Errorf("after R: %s at %g s, paused %t", state(), p.Instance.Time(), p.paused)
	}
	if r.row("back only").Click(); len(r.current.playback.Instance.Items()) != 1 || !r.row("back only").Chosen {
		t.Errorf("the second scene has %d items", len(r.current.playback.Instance.Items()))
	}
}

func TestABadExportChangesNothingAndAGoodOneKeepsTheView(t *testing.T) {
	file := pair(0, greenPaint).Write(t, "pair.glb")
	r := open(t, file, "--orbit", "0,90,12")
	r.clickOn(r.pixelOf(mgl32.Vec3{2, 0, 0}))
	r.press("O", "F")
	r.settle()
	view := r.current.camera.Pose

	writeFile(t, filepath.Dir(file), "pair.glb", "glTF")
	r.until("the error", func() bool { return strings.Contains(r.hud.problem, "pair.glb") })
	export(t, pair(3, greenPaint), file)
	r.until("the new export", func() bool { return len(r.current.outline.Nodes) == 5 })
	r.expectWidth("still isolated", 1, 3)
	if o := r.current.outline; r.current.camera.Pose != view || o.label(o.selected) != "right" || r.hud.problem != "" {
		t.Errorf("the view went from %+v to %+v, the selection to %d; error %q", view, r.current.camera.Pose, o.selected, r.hud.problem)
	}
}

func TestAMissingTextureShowsUntilItArrives(t *testing.T) {
	f := card(1)
	texture := f.Add("textures", object{"source": f.Add("images", object{"uri": "wood.png"})})
	f.At("materials", 0).Child("pbrMetallicRoughness").With("baseColorTexture", object{"index": texture})
	file := f.Write(t, "card.glb")
	r := open(t, file)
	if view := r.view(); view.Warnings != "1 warning" || !strings.Contains(view.Notice, "wood.png") {
		t.Fatalf("the window says %q and %q", view.Warnings, view.Notice)
	}
	chip, _ := r.find(panels.WarningsButton)
	if r.clickOn(chip); !slices.ContainsFunc(r.view().Inspector.Notes, func(note string) bool { return strings.Contains(note, "wood.png") }) {
		t.Errorf("the inspector says %+v", r.view().Inspector)
	}
	saved, err := saveNumbered(filepath.Join(t.TempDir(), "wood"), new(panels.Splash).Paint(&panels.View{Width: 2, Height: 2}, &r.fonts))
	if err == nil {
		err = os.Rename(saved, filepath.Join(filepath.Dir(file), "wood.png"))
	}
	if err != nil {
		t.Fatal(err)
	}
	r.until("the texture", func() bool { return r.view().Warnings == "" })
}

func TestTheMonitorStartsAsOneLineExceptInADemo(t *testing.T) {
	for scene, want := range map[string]bool{card(1).Write(t, "card.glb"): false, "demo:kinds-1": true} {
		r := open(t, scene)
		_, button := r.find(panels.MonitorButton)
		before := r.monitor().Open
		if r.drag(primary, button, button); before != want || r.monitor().Open == want {
			t.Errorf("%s: open is %t, and after a click %t", scene, before, r.monitor().Open)
		}
	}
}

func TestOnlyACompileIsCalledBuilding(t *testing.T) {
	var l lanes
	for _, step := range []struct {
		phase    pso.Phase
		building bool
	}{{pso.Queued, false}, {pso.Link, true}, {pso.Prime, true}, {pso.Restore, false}, {pso.Prime, false}} {
		if l.record(pso.Event{Phase: step.phase}); (l.activity() == "Building shaders") != step.building {
			t.Errorf("after %v: %s", step.phase, l.activity())
		}
	}
	r := open(t, card(1).Write(t, "card.glb"))
	r.until("the builds", func() bool { return r.current.Progress().Pending == 0 })
	if r.last.Pending = 1; strings.Contains(r.progress().Label, "shaders") {
		t.Errorf("with nothing pending, an old frame's count gives %q", r.progress().Label)
	}
}

func TestTheGridIsNotFramedAndEdgesAreNotPicked(t *testing.T) {
	r := open(t, pair(0, greenPaint).Write(t, "pair.glb"))
	view := r.current.camera.Goal
	r.press("Z", "E")
	r.until("the guides", func() bool { return r.current.grid.shown && r.current.edges.shown })
	r.press("Home")
	if r.settle(); r.current.camera.Goal != view || r.last.Instances != 6 { // with the overlay
		t.Errorf("with guides the first view is %+v, not %+v, and has %d items", r.current.camera.Goal, view, r.last.Instances)
	}
	r.clickOn(r.pixelOf(mgl32.Vec3{2, 0, 0}))
	r.press("O", "Z")
	if r.expectWidth("isolated with its edges", 1, 3); r.current.outline.part != 0 || r.last.Instances != 3 {
		t.Errorf("part %d is selected, and %d items are drawn", r.current.outline.part, r.last.Instances)
	}
}

func TestOnlyASlowDeviceLowersTheResolution(t *testing.T) {
	const slow = 300 * time.Millisecond
	now := time.Unix(100, 0)
	var res resolution
	res.record(0, 8*time.Millisecond, false, now)
	if res.record(0, slow, false, now); res.scale(true, now) != 0 {
		t.Error("one slow frame lowered it")
	}

	r := open(t, card(1).Write(t, "card.glb"), "--specialize", "always") // auto builds when it sees fit
	r.until("the warm-up", func() bool {
		return r.fake.slept == idlePoll && r.current.Progress().Pending == 0 && r.status() == r.hud.shown
	})
	before := r.current.PSOStats()
	r.resolution.sharp = [2]time.Duration{slow, slow}
	r.send(wheel(3))
	r.until("a coarse frame", func() bool { return r.hud.shown.settings.RenderScale == float32(1.0/3) })
	r.until("a sharp frame", func() bool { return r.hud.shown.settings.RenderScale == 0 })
	if after := r.current.PSOStats(); after != before || r.current.camera.Moving() {
		t.Errorf("PSOs went from %+v to %+v; moving %t", before, after, r.current.camera.Moving())
	}
}
