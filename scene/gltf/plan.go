package gltf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

// mode is a primitive's mode.
type mode int

const (
	points mode = iota
	lines
	lineLoop
	lineStrip
	triangles
	triangleStrip
	triangleFan

	modeCount = 7
)

func (m mode) topology() gpu.Topology {
	switch {
	case m == points:
		return gpu.Points
	case m < triangles:
		return gpu.Lines
	default:
		return gpu.Triangles
	}
}

// meshPlan is a glTF mesh whose primitives await conversion.
type meshPlan struct {
	primitives []scene.Primitive // with no Mesh yet
	jobs       []*meshJob        // one for each primitive
	weights    []float32         // one for each morph target
	// followers are the nodes that have no weights of their own.
	followers []int
	// nodeBytes is what a scene needs, for morphing and variants, in each node that draws the mesh.
	nodeBytes int
	// joints is how many a skin must have. It is known after conversion.
	joints int
}

// meshJob is the geometry of one or more primitives.
type meshJob struct {
	path, name string
	mode       mode
	needs      needs
	slots      uvSlots
	indices    *accessor // nil if not indexed
	attributes map[string]*accessor
	targets    []target
	draco      *dracoSource
	views      []*view
	// vertices and cost, in bytes, are estimates made before reading anything.
	vertices, cost int

	// The results. The mesh is nil if there is nothing to draw.
	mesh   *scene.Mesh
	joints int
}

// target has the accessors of a morph target, by semantic.
type target map[string]*accessor

func (t target) movesExtras(slots uvSlots) bool {
	return t["COLOR_0"] != nil || slices.ContainsFunc(slots[1:], func(set int) bool { return t[numbered("TEXCOORD_", set)] != nil })
}

func (l *loader) planMesh(index int) (*meshPlan, error) {
	return l.meshes.get(index, func() (*meshPlan, error) {
		desc, plan := &l.doc.Meshes[index], &meshPlan{}
		targets := 0
		for i := range desc.Primitives {
			targets = max(targets, len(desc.Primitives[i].Targets))
		}
		if targets > 0 {
			plan.weights = make([]float32, targets)
			desc.Weights.fill(plan.weights)
		}
		for i := range desc.Primitives {
			p, path := &desc.Primitives[i], item(item("meshes", index)+".primitives", i)
			positions, ok := p.Attributes["POSITION"]
			if !ok {
				l.warn(path, "the primitive has no POSITION, so it is skipped")
				continue
			}
			if l.doc.Accessors[int(positions)].Count == 0 || p.Indices != nil && l.doc.Accessors[int(*p.Indices)].Count == 0 {
				l.warn(path, "the primitive is empty, so it is skipped")
				continue
			}
			job := &meshJob{path: path, name: cmp.Or(desc.Name, item("meshes", index)), mode: mode(p.Mode.or(int(triangles)))}
			primitive, err := l.dress(p, job)
			if err != nil {
				return nil, err
			}
			key := fmt.Sprint(job.mode, job.needs, job.slots, p.Indices.or(-1), p.Attributes, p.Targets, targets)
			if d := p.Extensions.Draco; d != nil {
				key += fmt.Sprint(*d.BufferView, d.Attributes)
			}
			job, err = l.geometries.get(key, func() (*meshJob, error) { return job, l.planGeometry(job, p, targets) })
			if err != nil {
				return nil, locate(path, err)
			}
			plan.primitives, plan.jobs = append(plan.primitives, primitive), append(plan.jobs, job)
			plan.nodeBytes += 8 * len(primitive.Variants)
			if len(job.targets) > 0 {
				plan.nodeBytes += job.vertices*gpu.VertexStream.Stride() + 4*targets
			}
			if slices.ContainsFunc(job.targets, func(t target) bool { return t.movesExtras(job.slots) }) {
				plan.nodeBytes += job.vertices * gpu.ExtraStream.Stride()
			}
			if job.attributes["JOINTS_1"] != nil { // a matrix for each blend
				plan.nodeBytes += min(job.vertices, math.MaxUint16) * gpu.InstanceStream.Stride()
			}
		}
		return plan, nil
	})
}

// dress returns a primitive's materials, and tells the job what they need.
func (l *loader) dress(p *primitiveJSON, job *meshJob) (scene.Primitive, error) {
	_, hasNormals := p.Attributes["NORMAL"]
	_, skinned := p.Attributes["JOINTS_0"]
	flat := !hasNormals && job.mode >= triangles && (skinned || len(p.Targets) > 0)
	job.slots = l.assignUVSlots(p, job.path)
	use := func(index *integer) (*hlms.Datablock, error) {
		m, err := l.material(materialKey{index.or(-1), !hasNormals && job.mode < triangles, flat, job.slots})
		if err != nil {
			return nil, err
		}
		job.needs.add(m.needs)
		return m.datablock, nil
	}
	base, err := use(p.Material)
	if err != nil {
		return scene.Primitive{}, err
	}
	primitive := scene.Primitive{Datablock: base}
	for _, mapping := range p.Extensions.Variants.Mappings {
		datablock, err := use(mapping.Material)
		if err != nil {
			return scene.Primitive{}, err
		}
		if primitive.Variants == nil {
			primitive.Variants = map[int]*hlms.Datablock{}
		}
		for _, variant := range mapping.Variants {
			primitive.Variants[int(variant)] = datablock
		}
	}
	return primitive, nil
}

// semantic is a vertex attribute, and the accessor types that it may have.
type semantic struct {
	name  string
	types []string
}

func numbered(prefix string, n int) string { return prefix + strconv.Itoa(n) }

// semantics returns the attributes to read, if they are there. POSITION comes first, and joints last.
func (job *meshJob) semantics(p *primitiveJSON) []semantic {
	wanted := []semantic{{"POSITION", []string{"VEC3"}}, {"NORMAL", []string{"VEC3"}}, {"COLOR_0", []string{"VEC4", "VEC3"}}}
	if _, ok := p.Attributes["NORMAL"]; ok { // tangents go with the normals that they were made for
		wanted = append(wanted, semantic{"TANGENT", []string{"VEC4", "VEC3"}})
	}
	_, colored := p.Attributes["COLOR_0"]
	for slot, set := range job.slots {
		if slot == 0 || colored || job.needs.extraUVs() {
			wanted = append(wanted, semantic{numbered("TEXCOORD_", set), []string{"VEC2", "VEC3"}})
		}
	}
	for set := 0; ; set++ {
		joints, weights := numbered("JOINTS_", set), numbered("WEIGHTS_", set)
		_, hasJoints := p.Attributes[joints]
		if _, hasWeights := p.Attributes[weights]; !hasJoints || !hasWeights {
			return wanted
		}
		wanted = append(wanted, semantic{joints, []string{"VEC4"}}, semantic{weights, []string{"VEC4"}})
	}
}

func (n needs) extraUVs() bool { return slices.Contains(n.uvs[1:], true) }

// planGeometry checks a primitive's accessors, pays for converting it, and queues the job.
func (l *loader) planGeometry(job *meshJob, p *primitiveJSON, targets int) (err error) {
	if job.draco, err = l.planDraco(p); err != nil {
		return err
	}
	job.attributes = map[string]*accessor{}
	// use checks an accessor against POSITION, and notes the views that it reads.
	use := func(index integer, compressed bool, types ...string) (*accessor, error) {
		a, err := l.accessor(index, types...)
		if err != nil || compressed {
			return a, err
		}
		job.views = append(job.views, a.views()...)
		if positions := job.attributes["POSITION"]; positions != nil && a.width > 1 && a.count < positions.count {
			return nil, fmt.Errorf("accessors[%d] has %d elements, and POSITION has %d", int(index), a.count, positions.count)
		}
		return a, l.reserve(a, 0)
	}

	wanted := job.semantics(p)
	for _, s := range wanted {
		if index, ok := p.Attributes[s.name]; ok {
			if job.attributes[s.name], err = use(index, job.draco.has(s.name), s.types...); err != nil {
				return locate(job.path+".attributes."+s.name, err)
			}
		}
	}
	if p.Indices != nil {
		if job.indices, err = use(*p.Indices, job.draco != nil, "SCALAR"); err != nil {
			return locate(job.path+".indices", err)
		}
		if !job.indices.component.unsigned() {
			return errorAt(job.path+".indices", "accessors[%d] does not hold unsigned integers", int(*p.Indices))
		}
	}
	if len(p.Targets) > 0 {
		job.targets = make([]target, targets)
	}
	for i, displaced := range p.Targets {
		job.targets[i] = target{}
		for _, s := range wanted {
			if s.name == "JOINTS_0" {
				break
			}
			if index, ok := displaced[s.name]; ok && job.attributes[s.name] != nil {
				if job.targets[i][s.name], err = use(index, false, append(slices.Clip(s.types), "VEC4")...); err != nil {
					return locate(item(job.path+".targets", i)+"."+s.name, err)
				}
			}
		}
	}
	if job.draco != nil {
		job.views = append(job.views, job.draco.view)
	}

	job.estimate()
	if err := l.budget.spend(job.cost); err != nil {
		return err
	}
	for _, v := range job.views {
		v.hold(1)
	}
	l.jobs = append(l.jobs, job)
	return nil
}

// estimate sets the job's vertices and cost.
func (job *meshJob) estimate() {
	job.vertices = job.attributes["POSITION"].count
	corners := job.vertices
	if job.indices != nil {
		corners = job.indices.count
	}
	if job.draco == nil {
		job.vertices = min(job.vertices, corners) // only those in use are kept
	}
	switch job.mode {
	case lineLoop, lineStrip:
		corners *= 2
	case triangleStrip, triangleFan:
		corners *= 3
	}
	flat := job.mode >= triangles && job.attributes["NORMAL"] == nil
	if flat {
		job.vertices = max(job.vertices, corners)
	}

	const displacementSize, targetSize, jointSetSize = 12, 512, 64
	size := gpu.VertexStream.Stride()
	if job.hasExtras() {
		size += gpu.ExtraStream.Stride()
	}
	for set := 0; job.attributes[numbered("JOINTS_", set)] != nil; set++ {
		size += jointSetSize
	}
	for _, t := range job.targets {
		for _, a := range t {
			size += 4 * max(a.width, 3)
		}
		if flat && t["POSITION"] != nil {
			size += displacementSize
		}
	}
	job.cost = job.vertices*size + 4*corners + targetSize*len(job.targets)
	if job.draco != nil {
		job.cost += job.draco.view.size
	}
}

func (job *meshJob) hasExtras() bool { return job.attributes["COLOR_0"] != nil || job.needs.extraUVs() }
