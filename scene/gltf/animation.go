package gltf

import (
	"context"
	"slices"

	"github.com/kiln-render/kiln/scene"
)

// animated has each property that a channel can target, and the type of its values.
var animated = map[string]struct {
	path scene.Path
	kind string
}{
	"translation": {scene.Translation, "VEC3"},
	"rotation":    {scene.Rotation, "VEC4"},
	"scale":       {scene.Scale, "VEC3"},
	"weights":     {scene.Weights, "SCALAR"},
}

var interpolations = map[string]scene.Interpolation{
	"": scene.Linear, "LINEAR": scene.Linear, "STEP": scene.Step, "CUBICSPLINE": scene.CubicSpline,
}

// addAnimations keeps even those with no usable channel, so that indices match the file's.
func (l *loader) addAnimations(ctx context.Context, model *scene.Model) error {
	for a, desc := range l.doc.Animations {
		out := scene.Animation{Name: desc.Name}
		for _, c := range desc.Channels {
			if err := ctx.Err(); err != nil {
				return err
			}
			property, known := animated[c.Target.Path]
			if !known || c.Target.Node == nil {
				continue // the target belongs to an extension
			}
			channel := scene.Channel{Node: int(*c.Target.Node), Path: property.path}
			width := widths[property.kind]
			if channel.Path == scene.Weights {
				width = len(model.Nodes[channel.Node].Weights)
			}
			path := item(item("animations", a)+".samplers", int(*c.Sampler))
			if err := l.addKeys(&channel, &desc.Samplers[int(*c.Sampler)], property.kind, width, path); err != nil {
				return err
			}
			if len(channel.Values) > 0 {
				out.Channels = append(out.Channels, channel)
				for _, channel.Node = range l.copies[channel.Node] {
					out.Channels = append(out.Channels, channel)
				}
			}
		}
		model.Animations = append(model.Animations, out)
	}
	return nil
}

// addKeys fills in a channel whose values are each width numbers.
func (l *loader) addKeys(channel *scene.Channel, keys *keyframesJSON, kind string, width int, path string) (err error) {
	var known bool
	if channel.Interpolation, known = interpolations[keys.Interpolation]; !known {
		return errorAt(path+".interpolation", "unknown interpolation %q", keys.Interpolation)
	}
	if channel.Times, err = l.keyTimes(*keys.Input); err != nil {
		return locate(path+".input", err)
	}
	values, err := l.wholeAccessor(*keys.Output, kind)
	if err != nil {
		return locate(path+".output", err)
	}
	want := len(channel.Times) * width
	if channel.Interpolation == scene.CubicSpline {
		want *= 3
	}
	if want > 0 && len(values) != want {
		return errorAt(path+".output", "has %d numbers, and %d keys need %d", len(values), len(channel.Times), want)
	}
	channel.Values = values[:want]
	// Channels share keys, but a scene looks through each one's.
	return locate(path, l.budget.spend(len(channel.Times)))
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
