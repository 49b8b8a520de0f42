package gltf

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/kiln-render/kiln/scene"
)

// nodeProperties has each that a channel can target, and the type of its values.
var nodeProperties = map[string]struct {
	path scene.Path
	kind string
}{
	"translation": {scene.Translation, "VEC3"},
	"rotation":    {scene.Rotation, "VEC4"},
	"scale":       {scene.Scale, "VEC3"},
	"weights":     {scene.Weights, "SCALAR"},

	"extensions/KHR_node_visibility/visible": {scene.Visibility, "SCALAR"},
}

var interpolations = map[string]scene.Interpolation{
	"": scene.Linear, "LINEAR": scene.Linear, "STEP": scene.Step, "CUBICSPLINE": scene.CubicSpline,
}

// addAnimations keeps even those with no usable channel, so that indices match the file's.
func (l *loader) addAnimations(ctx context.Context, model *scene.Model) error {
	model.Controls = l.controls
	for a, desc := range l.doc.Animations {
		out := scene.Animation{Name: desc.Name}
		for i, c := range desc.Channels {
			if err := ctx.Err(); err != nil {
				return err
			}
			channels, types := l.channelsTo(c.pointer())
			if types == nil && c.Target.Extensions.Pointer.Pointer != "" {
				l.warn(item(item("animations", a)+".channels", i), "%.200q cannot be animated, so the channel is left out", c.pointer())
			}
			for _, channel := range channels {
				path := item(item("animations", a)+".samplers", int(*c.Sampler))
				if err := l.addKeys(model, &channel, &desc.Samplers[int(*c.Sampler)], types, path); err != nil {
					return err
				}
				if len(channel.Values) > 0 {
					out.Channels = append(out.Channels, channel)
				}
			}
		}
		model.Animations = append(model.Animations, out)
	}
	return nil
}

// channelsTo returns channels, with no keys yet, for all that a pointer moves, and
// the types that its accessor may have. There are no types if it cannot be animated.
func (l *loader) channelsTo(pointer string) (channels []scene.Channel, types []string) {
	key, name := splitPointer(pointer)
	if m := l.motions[key]; m.find(name) >= 0 {
		for _, control := range m.controls {
			channels = append(channels, scene.Channel{Path: scene.Controlled, Control: control, Parameter: m.find(name)})
		}
		return channels, m.parameters[m.find(name)].types
	}

	property, known := nodeProperties[name]
	target := 0
	if element, ok := strings.CutPrefix(name, "weights/"); ok {
		number, err := strconv.ParseUint(element, 10, 31)
		property.path, property.kind, target, known = scene.Weight, "SCALAR", int(number), err == nil
	}
	var nodes []int
	switch {
	case known && key.list == "nodes" && key.index < len(l.doc.Nodes):
		nodes = append([]int{key.index}, l.copies[key.index]...)
	case known && key.list == "meshes" && strings.HasPrefix(name, "weights") && key.index < len(l.doc.Meshes):
		if plan := l.meshes[key.index]; plan != nil {
			nodes = plan.followers
		}
	default:
		return nil, nil
	}
	for _, node := range nodes {
		channels = append(channels, scene.Channel{Node: node, Path: property.path, Parameter: target})
	}
	return channels, []string{property.kind}
}

// addKeys fills in a channel's times and values.
func (l *loader) addKeys(model *scene.Model, channel *scene.Channel, keys *keyframesJSON, types []string, path string) (err error) {
	var known bool
	if channel.Interpolation, known = interpolations[keys.Interpolation]; !known {
		return errorAt(path+".interpolation", "unknown interpolation %q", keys.Interpolation)
	}
	if channel.Times, err = l.keyTimes(*keys.Input); err != nil {
		return locate(path+".input", err)
	}
	values, err := l.wholeAccessor(*keys.Output, types...)
	if err != nil {
		return locate(path+".output", err)
	}
	want := len(channel.Times) * widths[l.doc.Accessors[int(*keys.Output)].Type]
	if channel.Path == scene.Weights {
		want *= len(model.Nodes[channel.Node].Weights)
	}
	if channel.Interpolation == scene.CubicSpline {
		want *= 3
	} else if channel.Path == scene.Visibility {
		channel.Interpolation = scene.Step
	}
	if want > 0 && len(values) != want {
		return errorAt(path+".output", "has %d numbers, and %d keys need %d", len(values), len(channel.Times), want)
	}
	channel.Values = values[:want]
	// Channels share keys, but a scene looks through each one's.
	return locate(path, l.budget.spend(int(unsafe.Sizeof(*channel))+len(channel.Times)))
}

// keyTimes returns times that do not fall.
func (l *loader) keyTimes(index integer) ([]float32, error) {
	return l.times.get(int(index), func() ([]float32, error) {
		times, err := l.wholeAccessor(index, "SCALAR")
		if err != nil || slices.IsSorted(times) {
			return times, err
		}
		l.warn(item("accessors", int(index)), "key times fall, so the late keys are moved forward")
		times = slices.Clone(times)
		for i := 1; i < len(times); i++ {
			times[i] = max(times[i], times[i-1])
		}
		return times, nil
	})
}
