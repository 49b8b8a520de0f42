package gltf

import "slices"

// mendSlips corrects what exporters get wrong in files that are otherwise sound,
// before validate would refuse it.
func (l *loader) mendSlips() {
	for i := range l.doc.Nodes {
		n := &l.doc.Nodes[i]
		if slices.ContainsFunc([]vector{n.Matrix, n.Translation, n.Rotation, n.Scale}, vector.hasNull) {
			l.warn(item("nodes", i), "the transform has a null, which takes its default")
		}
	}
	for i := range l.doc.Materials {
		for _, m := range l.doc.Materials[i].maps() {
			if m.Index == nil || *m.Index == -1 {
				l.warn(item("materials", i)+"."+m.path, "the map names no texture, so it is left out")
				*m.holder = nil
			}
		}
	}
	for i := range l.doc.Textures {
		for _, index := range []**integer{&l.doc.Textures[i].Sampler, &l.doc.Textures[i].Source} {
			if *index != nil && **index == -1 {
				l.warn(item("textures", i), "an index of -1 is taken as absent")
				*index = nil
			}
		}
	}
}
