package gltf

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/go-gl/mathgl/mgl32"
	"golang.org/x/sync/errgroup"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// convertMeshes runs the planned jobs in parallel.
func (l *loader) convertMeshes(ctx context.Context) error {
	var done, total int64
	for _, job := range l.jobs {
		total += int64(job.cost)
	}
	var mu sync.Mutex
	errs := make([]error, len(l.jobs))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, job := range l.jobs {
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			errs[i] = locate(job.path, job.convert(l.uvSlots, l.reporter))
			for _, v := range job.views {
				v.hold(-1)
			}
			job.attributes = nil // which may hold decompressed data
			if l.progress != nil && errs[i] == nil {
				mu.Lock()
				defer mu.Unlock()
				done += int64(job.cost)
				l.progress(done, total)
			}
			return errs[i]
		})
	}
	if group.Wait() != nil {
		// The first in the file, not the first to fail, is the same in every run.
		return errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
	}
	return ctx.Err()
}

func (job *meshJob) convert(slots uvSlots, report *reporter) error {
	indices, err := job.readIndices(report)
	if err != nil || len(indices) == 0 {
		return err
	}
	mesh := &scene.Mesh{Name: job.name, Topology: job.mode.topology(), Indices: indices}
	r := vertexReader{job: job, rows: compact(indices, job.attributes["POSITION"].count)}
	positions, err := job.attributes["POSITION"].floats(r.rows)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(positions, func(x float32) bool { return !isFinite(x) }) {
		report.warn(job.path+".attributes.POSITION", "shapes with a position that is not finite are left out")
		if mesh.Indices = finiteShapes(mesh, positions); len(mesh.Indices) == 0 {
			return nil
		}
		kept := compact(mesh.Indices, len(r.rows))
		r.rows = pick(r.rows, kept)
		if positions, err = job.attributes["POSITION"].floats(r.rows); err != nil {
			return err
		}
	}

	mesh.Vertices = r.vertices(positions)
	if job.hasExtras() {
		mesh.Extras = r.extras(slots)
	}
	mesh.Skin = r.skin()
	mesh.Targets = r.targets()
	if r.err != nil {
		return r.err
	}

	if job.attributes["NORMAL"] == nil && mesh.Topology == gpu.Triangles {
		flatten(mesh)
	} else {
		mendNormals(mesh)
	}
	if job.needs.tangents && mesh.Topology == gpu.Triangles && !hasTangents(mesh) {
		generateTangents(mesh, job.needs.tangentUV)
	}
	mendTangents(mesh)
	_ = mesh.Measure() // Scene.Add reports a fault, with the node that has it
	job.mesh = mesh
	return nil
}

// readIndices returns a checked list of points, lines or triangles.
func (job *meshJob) readIndices(report *reporter) (indices []uint32, err error) {
	switch {
	case job.draco != nil:
		indices, err = job.decompress()
		err = locate(job.path+dracoField, err)
	case job.indices != nil:
		indices, err = job.indices.uints(nil)
	default:
		indices = sequence(job.attributes["POSITION"].count)
	}
	if err != nil {
		return nil, err
	}
	count := job.attributes["POSITION"].count
	var list []uint32
	start := 0
	for i, index := range indices {
		if int(index) < count {
			continue
		}
		if !job.restartsAt(index) {
			return nil, errorAt(job.path+".indices", "element %d is %d, which is out of range for %d vertices", i, index, count)
		}
		if start == 0 {
			report.warn(job.path+".indices", "glTF has no restart index, but %d is taken as one", index)
		}
		list, start = append(list, toList(job.mode, indices[start:i])...), i+1
	}
	if start == 0 {
		return toList(job.mode, indices), nil
	}
	return append(list, toList(job.mode, indices[start:])...), nil
}

// restartsAt reports whether graphics APIs would begin a new strip, fan or loop at an index.
func (job *meshJob) restartsAt(index uint32) bool {
	isList := job.mode == points || job.mode == lines || job.mode == triangles
	return !isList && job.indices != nil && index == math.MaxUint32>>(32-8*job.indices.component.size())
}

// finiteShapes returns the indices of the shapes whose positions are all finite.
func finiteShapes(mesh *scene.Mesh, positions []float32) []uint32 {
	var kept []uint32
	for shape := range slices.Chunk(mesh.Indices, corners(mesh.Topology)) {
		if !slices.ContainsFunc(shape, func(i uint32) bool {
			p := positions[3*int(i):]
			return !isFinite(p[0]) || !isFinite(p[1]) || !isFinite(p[2])
		}) {
			kept = append(kept, shape...)
		}
	}
	return kept
}

// vertexReader reads some rows of a job's attributes. It keeps the first fault.
type vertexReader struct {
	job  *meshJob
	rows []uint32
	err  error
}

// read copies each vertex's value to the slice that dst returns, as far as both
// reach. With no accessor it does nothing.
func (r *vertexReader) read(a *accessor, dst func(vertex int) []float32) {
	if a == nil || r.err != nil {
		return
	}
	var values []float32
	if values, r.err = a.finite(r.rows); r.err != nil {
		return
	}
	for i := range r.rows {
		copy(dst(i), values[i*a.width:][:a.width])
	}
}

func (r *vertexReader) vertices(positions []float32) []gpu.Vertex {
	out := make([]gpu.Vertex, len(r.rows))
	for i := range out {
		out[i].Position = mgl32.Vec3(positions[3*i:])
	}
	r.read(r.job.attributes["NORMAL"], func(i int) []float32 { return out[i].Normal[:] })
	r.read(r.job.attributes["TANGENT"], func(i int) []float32 { return out[i].Tangent[:] })
	r.read(r.job.attributes["TEXCOORD_0"], func(i int) []float32 { return out[i].UV[:] })
	return out
}

func (r *vertexReader) extras(slots uvSlots) []gpu.VertexExtra {
	out := make([]gpu.VertexExtra, len(r.rows))
	for i := range out {
		out[i].Color = mgl32.Vec4{1, 1, 1, 1}
	}
	if a := r.job.attributes["COLOR_0"]; a != nil {
		colors := *a
		colors.normalized = true // integer colours mean nothing else, and some files forget to say so
		r.read(&colors, func(i int) []float32 { return out[i].Color[:] })
	}
	for k, set := range slots[1:] {
		r.read(r.job.attributes[numbered("TEXCOORD_", set)], func(i int) []float32 { return out[i].UV[k][:] })
	}
	return out
}

// skin keeps each vertex's four heaviest influences, and sets the job's joints.
func (r *vertexReader) skin() []gpu.VertexSkin {
	if r.job.attributes["JOINTS_0"] == nil {
		return nil
	}
	out := make([]gpu.VertexSkin, len(r.rows))
	joints, weights := make([]mgl32.Vec4, len(out)), make([]mgl32.Vec4, len(out))
	r.job.joints = 1
	for set := 0; r.job.attributes[numbered("JOINTS_", set)] != nil; set++ {
		name := numbered("JOINTS_", set)
		numbers := *r.job.attributes[name]
		numbers.normalized = false
		r.read(&numbers, func(i int) []float32 { return joints[i][:] })
		r.read(r.job.attributes[numbered("WEIGHTS_", set)], func(i int) []float32 { return weights[i][:] })
		if r.err != nil {
			return nil
		}
		for i := range out {
			for k, weight := range weights[i] {
				if weight <= 0 {
					continue // whatever its joint is
				}
				joint := joints[i][k]
				if joint < 0 || joint > math.MaxUint16 {
					r.err = locate(r.job.path+".attributes."+name, fmt.Errorf("joint %v is out of range", joint))
					return nil
				}
				r.job.joints = max(r.job.joints, int(joint)+1)
				addInfluence(&out[i], uint16(joint), weight)
			}
		}
	}
	for i := range out {
		w := &out[i].Weights
		sum := float64(w[0]) + float64(w[1]) + float64(w[2]) + float64(w[3])
		if sum == 0 {
			w[0], sum = 1, 1 // or the vertex would collapse to the origin
		}
		for k := range w {
			w[k] = float32(float64(w[k]) / sum)
		}
	}
	return out
}

// addInfluence replaces the lightest influence, if this one is heavier.
func addInfluence(s *gpu.VertexSkin, joint uint16, weight float32) {
	lightest := 0
	for k, w := range s.Weights {
		if w < s.Weights[lightest] {
			lightest = k
		}
	}
	if weight > s.Weights[lightest] {
		s.Joints[lightest], s.Weights[lightest] = joint, weight
	}
}

func (r *vertexReader) targets() []scene.MorphTarget {
	displacements := func(a *accessor) []mgl32.Vec3 {
		if a == nil {
			return nil
		}
		out := make([]mgl32.Vec3, len(r.rows))
		r.read(a, func(i int) []float32 { return out[i][:] })
		if !slices.ContainsFunc(out, func(d mgl32.Vec3) bool { return d != mgl32.Vec3{} }) {
			return nil // most of a face's targets leave most of its primitives alone
		}
		return out
	}
	var out []scene.MorphTarget
	for _, t := range r.job.targets {
		out = append(out, scene.MorphTarget{Positions: displacements(t[0]), Normals: displacements(t[1]), Tangents: displacements(t[2])})
	}
	return out
}
