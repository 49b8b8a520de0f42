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
	total := b.weight + weight
	switch {
	case b.weight == 0:
		b.value = v
	case path == Rotation:
		b.value = slerp(b.value, v, weight/total)
	default:
		b.value = lerp(b.value, v, weight/total)
	}
	b.weight = total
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
	for i := range p.voices {
		v := &p.voices[i]
		clip, weight := &p.rig.clips[v.animation], v.weight(fade)
		if weight > 0 {
			clip.addTo(blends, float32(wrap(v.timeAfter(seconds, clip.duration), clip.duration)), weight, p.selected == len(p.voices) && fade == 1)
		}
	}
	const whole = 1 - 1e-6
	for i := range blends {
		if b, property := &blends[i], &p.rig.properties[i]; b.weight > 0 && b.weight < whole && property.rest.finite() {
			if property.path == Rotation {
				b.add(Rotation, property.rest.normalized(), 1-b.weight)
			} else {
				b.add(property.path, property.rest, 1-b.weight)
			}
		}
	}
}

// addTo blends the clip in, or has it replace what the clips before it did.
func (c *clip) addTo(blends []blend, time, weight float32, replace bool) {
	var at keySpan
	for i := range c.tracks {
		t := &c.tracks[i]
		if !t.sameTimes {
			at = findSpan(t.Times, time)
		}
		for number := range t.count {
			if b, v := &blends[t.first+number], t.sample(at, number); replace || b.weight == 0 {
				b.value, b.weight = v, weight
			} else {
				b.add(t.Path, v, weight)
			}
		}
	}
}

// apply gives the scene the sampled pose, and makes work only where that differs.
// In place of a value that is not finite, the last good one stays.
func (in *Instance) apply() {
	s, properties := in.scene, in.player.rig.properties
	for i := range in.player.blends {
		b, property := &in.player.blends[i], &properties[i]
		if property.path == Controlled {
			if property.numbers > 0 {
				in.controls.set(int(property.owner), int(property.index), in.player.blends[i:][:property.numbers])
			}
			continue
		}
		v := b.value
		if b.weight == 0 {
			if !b.moved {
				continue
			}
			v = property.rest
		}
		b.moved = b.weight != 0
		node := in.nodes[property.owner]
		p, slot := s.findNode(node)
		if p == nil || node.index == 0 || !v.finite() {
			continue
		}
		changed := false
		switch t := &p.local[slot]; property.path {
		case Translation:
			changed = store(&t.Translation, v)
		case Rotation:
			changed = store(&t.Rotation.V, v) || t.Rotation.W != v.w
			t.Rotation.W = v.w
		case Scale:
			changed = store(&t.Scale, v)
		case Visibility:
			s.setNodeHidden(node, v.x < 0.5)
		case Weights:
			if a := p.attachmentAt(slot); a != nil && a.morphed != nil {
				s.setWeights(a.morphed, a.morphed.weights[property.index:][:1], []float32{v.x})
			}
		}
		if changed {
			s.touch(p, slot)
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
