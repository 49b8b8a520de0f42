package scene

import "github.com/go-gl/mathgl/mgl32"

// blend is the state of one of a rig's properties in an instance.
type blend struct {
	// value is the mean of the layers so far, and weight their sum.
	value  value
	weight float32
	// moved says that the scene has an animated value, which must one day return to rest.
	moved bool
}

func (b *blend) add(path Path, v value, weight float32) {
	if b.weight += weight; path == Rotation {
		b.value = slerp(b.value, v, weight/b.weight)
	} else {
		b.value = lerp(b.value, v, weight/b.weight)
	}
}

// sample blends the pose that the instance will have in so many seconds. It touches
// nothing but the player's own blends.
func (p *player) sample(seconds float64) {
	if p.blends == nil {
		p.blends = make([]blend, len(p.rig.properties))
	}
	blends := p.blends
	for i := range blends {
		blends[i].weight = 0
	}
	fade := p.fadeAfter(seconds)
	replace := p.selected == len(p.voices) && fade == 1
	for i := range p.voices {
		v := &p.voices[i]
		if clip, weight := &p.rig.clips[v.animation], v.weight(fade); weight > 0 {
			clip.addTo(blends, float32(wrap(v.timeAfter(seconds, clip.duration), clip.duration)), weight, replace)
		}
	}
	const whole = 1 - 1e-6
	for i := 0; !replace && i < len(blends); i++ {
		if b, property := &blends[i], &p.rig.properties[i]; b.weight > 0 && b.weight < whole && property.rest.finite() {
			rest := property.rest
			if property.path == Rotation {
				rest = rest.normalized()
			}
			b.add(property.path, rest, 1-b.weight)
		}
	}
}

// addTo blends the clip in, or has it replace what the clips before it did.
func (c *clip) addTo(blends []blend, time, weight float32, replace bool) {
	var at keySpan
	for tracks := c.tracks; len(tracks) > 0; {
		t := &tracks[0]
		if !t.sameTimes {
			at = findSpan(t.Times, time)
		}
		if t.plain > 0 && at.share != 0 {
			blendPlain(blends, tracks[:t.plain], at, weight, replace)
		} else {
			blendTracks(blends, tracks[:max(t.plain, 1)], at, weight, replace)
		}
		tracks = tracks[max(t.plain, 1):]
	}
}

// blendTracks takes any tracks. It is also the portable form of blendPlain, which takes
// only plain ones, between keys.
func blendTracks(blends []blend, tracks []track, at keySpan, weight float32, replace bool) {
	for i := range tracks {
		t := &tracks[i]
		for number := range t.count {
			if b, v := &blends[t.first+number], t.sample(at, number); replace || b.weight == 0 {
				b.value, b.weight = v, weight
			} else {
				b.add(t.Path, v, weight)
			}
		}
	}
}

// take returns the value for the scene, unless that should keep what it has: no layer
// has moved the property, or the last good value must stay.
func (b *blend) take(of *property) (v value, ok bool) {
	if b.weight == 0 {
		ok, b.moved = b.moved, false
		return of.rest, ok
	}
	b.moved = true
	return b.value, b.value.finite()
}

// nodeSet is some nodes in one word of a page's bits.
type nodeSet struct {
	page  *nodePage
	word  uint32
	slots uint64
}

// applyTransforms gives the nodes their sampled transforms, and appends those that
// differ, for the caller to touch. Different instances may do so concurrently.
func (in *Instance) applyTransforms(changed []nodeSet) []nodeSet {
	s, r := in.scene, in.player.rig
	blends, nodes := in.player.blends[:r.transforms], in.nodes
	var (
		set   nodeSet
		p     *nodePage
		slot  uint32
		owner = int32(-1)
	)
	for i := range blends {
		property := &r.properties[i]
		if property.owner != owner {
			owner = property.owner
			if p, slot = s.findNode(nodes[owner]); nodes[owner].index == 0 {
				p = nil
			}
		}
		v, ok := blends[i].take(property)
		if !ok || p == nil {
			continue
		}
		var differs bool
		switch t := &p.local[slot]; property.path {
		case Translation:
			differs = store(&t.Translation, v)
		case Rotation:
			differs = store(&t.Rotation.V, v) || t.Rotation.W != v.w
			t.Rotation.W = v.w
		default:
			differs = store(&t.Scale, v)
		}
		if !differs {
			continue
		}
		if set.page != p || set.word != slot/64 {
			if set.page != nil {
				changed = append(changed, set)
			}
			set = nodeSet{page: p, word: slot / 64}
		}
		set.slots |= 1 << (slot % 64)
	}
	if set.page != nil {
		changed = append(changed, set)
	}
	return changed
}

func (s *Scene) touchAll(sets []nodeSet) {
	for _, set := range sets {
		set.page.dirty[set.word] |= set.slots
		s.touch(set.page, lowestSlot(int(set.word), set.slots))
	}
}

// applyOthers does the rest of the sampled pose, which reaches beyond the instance.
func (in *Instance) applyOthers() {
	s, r := in.scene, in.player.rig
	for i := r.transforms; i < len(r.properties); i++ {
		property := &r.properties[i]
		if property.path == Controlled {
			if property.numbers > 0 {
				in.controls.set(int(property.owner), int(property.index), in.player.blends[i:][:property.numbers])
			}
			continue
		}
		v, ok := in.player.blends[i].take(property)
		node, live := in.Node(int(property.owner))
		switch a := s.attachmentOf(node); {
		case !ok || !live:
		case property.path == Visibility:
			s.setNodeHidden(node, v.x < 0.5)
		case a != nil && a.morphed != nil && int(property.index) < len(a.morphed.weights): // SetMesh may have changed the targets
			s.setWeights(a.morphed, a.morphed.weights[property.index:][:1], []float32{v.x})
		}
	}
	in.applyControls()
}

func store(place *mgl32.Vec3, v value) (changed bool) {
	changed = place[0] != v.x || place[1] != v.y || place[2] != v.z
	place[0], place[1], place[2] = v.x, v.y, v.z
	return changed
}

func quaternion(q mgl32.Quat) value { return value{q.V[0], q.V[1], q.V[2], q.W} }
