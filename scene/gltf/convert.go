package gltf

import (
	"context"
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
			errs[i] = locate(job.path, job.convert(l.reporter))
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

func (job *meshJob) convert(report *reporter) error {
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
		mesh.Extras = r.extras()
	}
	mesh.Skin, mesh.Blends = r.skin(report)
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
	r.read(r.job.attributes[numbered("TEXCOORD_", r.job.slots[0])], func(i int) []float32 { return out[i].UV[:] })
	return out
}

func (r *vertexReader) extras() []gpu.VertexExtra {
	out := make([]gpu.VertexExtra, len(r.rows))
	for i := range out {
		out[i].Color = mgl32.Vec4{1, 1, 1, 1}
	}
	if a := r.job.attributes["COLOR_0"]; a != nil {
		colors := *a
		colors.normalized = true // integer colours mean nothing else, and some files forget to say so
		r.read(&colors, func(i int) []float32 { return out[i].Color[:] })
	}
	for k, set := range r.job.slots[1:] {
		r.read(r.job.attributes[numbered("TEXCOORD_", set)], func(i int) []float32 { return out[i].UV[k][:] })
	}
	return out
}

// displacements returns nil for an attribute that a target leaves alone, as most
// of a face's targets do with most of its primitives.
func displacements[V mgl32.Vec2 | mgl32.Vec3 | mgl32.Vec4](r *vertexReader, a *accessor, components func(*V) []float32) []V {
	if a == nil {
		return nil
	}
	var zero V
	out := make([]V, len(r.rows))
	r.read(a, func(i int) []float32 { return components(&out[i]) })
	if !slices.ContainsFunc(out, func(d V) bool { return d != zero }) {
		return nil
	}
	return out
}

func (r *vertexReader) targets() (out []scene.MorphTarget) {
	xyz := func(v *mgl32.Vec3) []float32 { return v[:] }
	for _, t := range r.job.targets {
		moved := scene.MorphTarget{
			Positions: displacements(r, t["POSITION"], xyz), Normals: displacements(r, t["NORMAL"], xyz), Tangents: displacements(r, t["TANGENT"], xyz),
			Colors: displacements(r, t["COLOR_0"], func(v *mgl32.Vec4) []float32 { return v[:] }),
		}
		for slot, set := range r.job.slots {
			moved.UVs[slot] = displacements(r, t[numbered("TEXCOORD_", set)], func(v *mgl32.Vec2) []float32 { return v[:] })
		}
		out = append(out, moved)
	}
	return out
}
