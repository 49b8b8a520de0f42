package kiln_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

// squareAt fills a mesh with a square, after so many unused vertices.
func squareAt(m *scene.Mesh, x float32, unused int) *scene.Mesh {
	m.Vertices, m.Indices = slices.Grow(m.Vertices[:0], unused+4)[:unused], m.Indices[:0]
	for _, v := range square.Vertices {
		v.Position[0] += x
		m.Vertices = append(m.Vertices, v)
	}
	for _, index := range square.Indices {
		m.Indices = append(m.Indices, uint32(unused)+index)
	}
	return m
}

func TestSetMeshShowsInTheNextFrame(t *testing.T) {
	const large = 30000 // more than a frame uploads of other meshes
	for _, b := range backends {
		t.Run(b.name, func(t *testing.T) {
			r := bareRig(t, b.device(t).Device, kiln.Options{})
			r.Settings.Camera, r.Settings.CameraWorld = scene.Camera{OrthoHeight: 8}, mgl32.Translate3D(0, 0, 10)
			s, first, second := r.Scene(), squareAt(new(scene.Mesh), 0, large), new(scene.Mesh)
			white := unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}}.Datablock()
			_, upper := r.add(white, 0, 4, 0)
			_, lower := r.add(white.Clone(), 0, -4, 0)
			r.frame()
			built := r.PSOStats().Built
			want := func(step string, err error, places ...int) {
				t.Helper()
				check(t, err)
				picture := r.picture()
				for row, place := range places {
					for x := -6; x <= 6; x += 3 {
						if drawn := picture.NRGBAAt(64+8*x, 32+64*row).A > 0; drawn != (x == place) {
							t.Errorf("%v, %s: in row %d at %d, drawn is %t", r.Settings.Policy, step, row, x, drawn)
						}
					}
				}
			}
			for _, r.Settings.Policy = range []kiln.Policy{kiln.Skip, kiln.Wait, kiln.Fallback} {
				want("a large one", errors.Join(s.SetMesh(upper, squareAt(first, 3, large)), s.SetMesh(lower, square)), 3, 0)
				want("another", s.SetMesh(upper, squareAt(second, -3, 7)), -3, 0)
				want("the first again, edited", s.SetMesh(upper, squareAt(first, 6, 2*large)), 6, 0)
				want("shared", s.SetMesh(lower, first), 6, 6)
				want("edited for both", s.SetMesh(lower, squareAt(first, -6, 1)), -6, -6)
				want("edited, with another material", errors.Join(s.SetMesh(upper, squareAt(first, 3, large)), s.SetDatablock(upper, white.Clone())), 3, 3)
				want("another material, then edited", errors.Join(s.SetDatablock(upper, white.Clone()), s.SetDatablock(lower, white.Clone()),
					s.SetMesh(upper, squareAt(first, 0, 1))), 0, 0)
				want("apart", s.SetMesh(upper, second), -3, 0)
				want("exchanged and edited", errors.Join(s.SetMesh(upper, squareAt(first, 6, 1)), s.SetMesh(lower, squareAt(second, 3, 1))), 6, 3)
				want("empty", s.SetMesh(upper, new(scene.Mesh)), 99, 3)
				if r.Settings.Policy != kiln.Fallback && r.PSOStats().Built != built {
					t.Errorf("%d PSOs were built", r.PSOStats().Built-built)
				}
			}
		})
	}
}

func TestSetMeshAllocatesNothing(t *testing.T) {
	device := null.Open(null.Options{})
	r := bareRig(t, device, kiln.Options{})
	_, item := r.add(marked("trail"), 0, 0, 0)
	meshes, frames := [2]*scene.Mesh{{}, {}}, 0
	for _, count := range []int{1, 2} {
		frame := func() {
			frames++
			check(t, r.Scene().SetMesh(item, squareAt(meshes[frames%count], 0, frames%3)))
			r.frame()
		}
		for range 12 {
			frame()
		}
		if n := testing.AllocsPerRun(12, frame); n > 0 {
			t.Errorf("with %d meshes: %v allocations", count, n)
		}
	}
	before := device.Resident()
	for range 10 {
		check(t, r.Scene().SetMesh(item, squareAt(new(scene.Mesh), 0, 0)))
		r.frame()
	}
	if after := device.Resident(); after != before {
		t.Errorf("new meshes took the device from %+v to %+v", before, after)
	}
}

func TestASkinnedItemIsNotKeptOnAMeshThatHasLostItsJoints(t *testing.T) {
	r := newRig(t, kiln.Options{Settings: kiln.Settings{Policy: kiln.Skip}})
	joints := slices.Repeat([]gpu.VertexSkin{{Weights: mgl32.Vec4{1}}}, 4)
	s, d, mesh := r.Scene(), marked("before"), squareAt(&scene.Mesh{Skin: joints}, 0, 0)
	in, err := s.Add(&scene.Model{Nodes: []scene.ModelNode{{
		Primitives: []scene.Primitive{{Mesh: mesh, Datablock: d}}, Skin: &scene.Skin{Joints: []int{0}},
	}}})
	check(t, err)
	rigid, err := s.AddItem(scene.Node{}, mesh, d, scene.ItemOptions{})
	check(t, err)
	r.settle()

	defer r.device.Hold("afterwards")()
	skinned := in.Items()[0]
	check(t, errors.Join(s.SetDatablock(skinned, marked("afterwards")), s.SetMesh(skinned, squareAt(&scene.Mesh{Skin: joints}, 0, 0))))
	mesh.Skin = nil
	check(t, s.SetMesh(rigid, mesh))
	if stats := r.frame(); stats.Instances != 1 || stats.Skipped != 1 {
		t.Errorf("got %+v", stats)
	}
}

func TestAnEditToAnotherLayoutKeepsTheItemOnShow(t *testing.T) {
	r := newRig(t, kiln.Options{Settings: kiln.Settings{Policy: kiln.Skip}})
	mesh := squareAt(&scene.Mesh{Extras: make([]gpu.VertexExtra, 4)}, 0, 0)
	d := marked("edited")
	item, err := r.Scene().AddItem(scene.Node{}, mesh, d, scene.ItemOptions{})
	check(t, err)
	r.settle()
	built := r.PSOStats().Built

	// A mesh that is empty has no layout of its own.
	check(t, errors.Join(r.Scene().SetMesh(item, new(scene.Mesh)), r.Scene().SetDatablock(item, d.Clone())))
	r.settle()
	check(t, r.Scene().SetMesh(item, mesh))
	if stats := r.frame(); stats.Instances != 1 || r.PSOStats().Built != built {
		t.Errorf("after %d more PSOs: %+v", r.PSOStats().Built-built, stats)
	}

	defer r.device.Hold("edited")()
	mesh.Extras = nil
	for range 3 {
		check(t, r.Scene().SetMesh(item, mesh))
		if stats := r.frame(); stats.Instances != 1 {
			t.Errorf("got %+v", stats)
		}
	}
}

func TestAFormerLookIsNotDrawnWithAMeshThatFoundNoRoom(t *testing.T) {
	device := &flakyDevice{fullDevice: null.Open(null.Options{}).(fullDevice)}
	r := rigWithoutSpy(t, device, withPolicy(kiln.Fallback))
	paint := marked("old")
	_, item := r.add(paint, 0, 0, 0)
	r.settle()

	for shortage := range 2 {
		paint.SetPiece("custom_ps_functions", fmt.Sprintln("// new", shortage))
		check(t, r.Scene().SetMesh(item, &scene.Mesh{Vertices: slices.Repeat(square.Vertices, 1+4*shortage), Indices: square.Indices}))
		device.refusals.Store(100)
		if _, err := r.Frame(t.Context(), 0); !errors.Is(err, gpu.ErrOutOfMemory) || !strings.Contains(err.Error(), "mesh") {
			t.Errorf("in shortage %d, the error is %v", shortage, err)
		}
		device.refusals.Store(0)
		r.until("the item is back", func(stats kiln.FrameStats) bool { return stats.Skipped+stats.Fallback == 0 })
	}
}
