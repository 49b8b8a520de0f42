package scene

import (
	"cmp"
	"maps"
	"slices"
)

// rig is a model's animations, arranged for blending. Its instances in a scene share it.
type rig struct {
	// properties are all that any animation moves. Lists of numbers have one for each.
	properties []property
	// transforms is how many of them, at the start, are parts of a Transform.
	transforms int
	clips      []clip
	// inverseBinds are those of the model's skins.
	inverseBinds map[*Skin][]affine
	users        int
}

type property struct {
	// rest is not finite for a control's parameter that names none.
	rest value
	path Path
	// owner is a node or a control, and index is a morph target or a parameter.
	owner, index int32
	// numbers is how many properties a parameter has, in the first of them.
	numbers int32
}

// clip is an animation.
type clip struct {
	tracks   []track
	duration float64
}

// track is a channel, with the run of properties that it moves.
type track struct {
	*Channel
	run
	width int
	// sameTimes says that its keys are at the times of the track before.
	sameTimes bool
	// plain counts the tracks from this one on that are plain and have its times.
	plain int
}

// run is a range of a rig's properties.
type run struct{ first, count int }

// target is what a channel moves, taking a node's weights as one.
type target struct {
	path             Path
	owner, parameter int
}

func (c *Channel) target() target {
	switch c.Path {
	case Controlled:
		return target{Controlled, c.Control, c.Parameter}
	case Weight:
		return target{Weights, c.Node, 0}
	}
	return target{c.Path, c.Node, 0}
}

func (s *Scene) acquireRig(m *Model) *rig {
	if s.rigs[m] == nil {
		s.rigs[m] = newRig(m)
	}
	s.rigs[m].users++
	return s.rigs[m]
}

func (s *Scene) releaseRig(m *Model) {
	if s.rigs[m].users--; s.rigs[m].users == 0 {
		delete(s.rigs, m)
	}
}

func newRig(m *Model) *rig {
	r := &rig{clips: make([]clip, len(m.Animations))}
	runs := r.layOut(m)
	for i, animation := range m.Animations {
		clip := &r.clips[i]
		for j := range animation.Channels {
			c := &animation.Channels[j]
			t := track{Channel: c, run: runs[c.target()], width: c.width()}
			if c.Path == Weight {
				t.run = run{t.first + min(c.Parameter, t.count), max(t.count-c.Parameter, 0)}
			}
			t.count, t.sameTimes = min(t.count, t.width), j > 0 && slices.Equal(c.Times, animation.Channels[j-1].Times)
			clip.tracks, clip.duration = append(clip.tracks, t), max(clip.duration, float64(c.Times[len(c.Times)-1]))
		}
		clip.countPlain()
	}
	return r
}

func (c *clip) countPlain() {
	following := 0
	for i := len(c.tracks) - 1; i >= 0; i-- {
		t := &c.tracks[i]
		if t.isPlain() {
			t.plain = following + 1
		}
		if following = t.plain; !t.sameTimes {
			following = 0
		}
	}
}

// layOut makes the properties, and returns those of each target.
func (r *rig) layOut(m *Model) map[target]run {
	widest := map[target]int{}
	for _, animation := range m.Animations {
		for i := range animation.Channels {
			c := &animation.Channels[i]
			widest[c.target()] = max(widest[c.target()], c.width())
		}
	}
	runs := make(map[target]run, len(widest))
	for _, t := range slices.SortedFunc(maps.Keys(widest), compareTargets) {
		first := len(r.properties)
		r.addProperties(m, t, widest[t])
		runs[t] = run{first, len(r.properties) - first}
		if t.path <= Scale {
			r.transforms++
		}
	}
	return runs
}

// compareTargets puts transforms first, and those of a node together.
func compareTargets(a, b target) int {
	return cmp.Or(cmp.Compare(max(a.path, Scale), max(b.path, Scale)), a.owner-b.owner, cmp.Compare(a.path, b.path), a.parameter-b.parameter)
}

func (r *rig) addProperties(m *Model, t target, numbers int) {
	add := func(index int, rest value) {
		r.properties = append(r.properties, property{rest: rest, path: t.path, owner: int32(t.owner), index: int32(index)})
	}
	if t.path == Controlled {
		for i := range numbers {
			add(t.parameter, value{x: m.Controls[t.owner].rest(t.parameter, i)})
		}
		if numbers > 0 {
			r.properties[len(r.properties)-numbers].numbers = int32(numbers)
		}
		return
	}
	node := &m.Nodes[t.owner]
	switch rest := node.Transform.withDefaults(); t.path {
	case Translation:
		add(0, value{rest.Translation[0], rest.Translation[1], rest.Translation[2], 0})
	case Rotation:
		add(0, quaternion(rest.Rotation))
	case Scale:
		add(0, value{rest.Scale[0], rest.Scale[1], rest.Scale[2], 0})
	case Visibility:
		if node.Hidden {
			add(0, value{})
		} else {
			add(0, value{x: 1})
		}
	case Weights:
		for i, weight := range node.restWeights() {
			add(i, value{x: weight})
		}
	}
}

// restWeights returns a new slice, with a weight for each morph target.
func (n *ModelNode) restWeights() []float32 {
	targets := 0
	for _, p := range n.Primitives {
		targets = max(targets, len(p.Mesh.Targets))
	}
	weights := make([]float32, targets)
	copy(weights, n.Weights)
	return weights
}

// inverseBind returns a matrix for each of a skin's joints.
func (r *rig) inverseBind(source *Skin) []affine {
	matrices, known := r.inverseBinds[source]
	if known {
		return matrices
	}
	matrices = slices.Repeat([]affine{identity()}, len(source.Joints))
	for i := range min(len(matrices), len(source.InverseBind)) {
		matrices[i] = toAffine(source.InverseBind[i])
	}
	if r.inverseBinds == nil {
		r.inverseBinds = map[*Skin][]affine{}
	}
	r.inverseBinds[source] = matrices
	return matrices
}
