package gltf

import (
	"context"
	"fmt"
	"slices"
	"unsafe"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

// showLooseMeshes gives each mesh a node, in a file that is only a library of them.
func (l *loader) showLooseMeshes() {
	if len(l.doc.Scenes) > 0 || slices.ContainsFunc(l.doc.Nodes, func(n nodeJSON) bool { return n.Mesh != nil }) {
		return
	}
	for i, mesh := range l.doc.Meshes {
		l.doc.Nodes = append(l.doc.Nodes, nodeJSON{Name: mesh.Name, Mesh: new(integer(i))})
	}
}

// addNodes fills in the model's nodes and scenes, and plans their meshes. Nodes
// keep their indices in the file; copies for other scenes and helpers for shear come after them.
func (l *loader) addNodes(ctx context.Context, model *scene.Model) error {
	if err := l.separateScenes(); err != nil {
		return err
	}
	roots, err := findRoots(l.doc.Nodes)
	if err != nil {
		return err
	}
	model.Nodes = make([]scene.ModelNode, len(l.doc.Nodes))
	outermost := make([]int, len(l.doc.Nodes)) // the node, or the helper above it
	items := 0
	for i := range l.doc.Nodes {
		if err := ctx.Err(); err != nil {
			return err
		}
		desc := &l.doc.Nodes[i]
		visible := desc.Extensions.Visibility.Visible
		node := scene.ModelNode{Name: desc.Name, Hidden: visible != nil && !*visible}
		if desc.Mesh != nil {
			drawn, err := l.addMesh(&node, desc, i)
			if items += drawn; err == nil && items > maxItems {
				err = fmt.Errorf("%w: a file's nodes and instances may draw %d primitives", ErrLimit, maxItems)
			}
			if err != nil {
				return locate(item("nodes", i), err)
			}
		}
		if desc.Camera != nil {
			node.Camera = l.camera(int(*desc.Camera), i)
		}
		if index := desc.Extensions.Punctual.Light; index != nil {
			node.Light = l.light(int(*index), i)
		}
		outer, inner := desc.transform()
		outer.setOn(&node)
		if outermost[i] = i; inner != nil {
			outermost[i] = len(model.Nodes)
			model.Nodes = append(model.Nodes, scene.ModelNode{Transform: node.Transform, Precise: node.Precise, Children: []int{i}})
			inner.setOn(&node)
		}
		model.Nodes[i] = node
	}
	for i := range l.doc.Nodes {
		for _, child := range l.doc.Nodes[i].Children {
			model.Nodes[i].Children = append(model.Nodes[i].Children, outermost[int(child)])
		}
	}
	l.addScenes(model, roots, outermost)
	return nil
}

// addMesh gives a node all that goes with its mesh, and returns how many primitives it draws.
func (l *loader) addMesh(node *scene.ModelNode, desc *nodeJSON, index int) (drawn int, err error) {
	plan, err := l.planMesh(int(*desc.Mesh))
	if err != nil {
		return 0, err
	}
	if node.Instances, err = l.instanceTransforms(desc.Extensions.Instancing.Attributes); err != nil {
		return 0, locate(item("nodes", index)+".extensions.EXT_mesh_gpu_instancing", err)
	}
	if desc.Skin != nil {
		if node.Skin, err = l.skin(int(*desc.Skin)); err != nil {
			return 0, err
		}
	}
	if err := l.budget.spend(plan.nodeBytes + 4*len(plan.weights)); err != nil {
		return 0, err
	}
	node.Weights = plan.weights
	if len(desc.Weights) > 0 && len(plan.weights) > 0 {
		node.Weights = make([]float32, len(plan.weights))
		desc.Weights.fill(node.Weights)
	} else {
		plan.followers = append(plan.followers, index)
	}
	return max(len(node.Instances), 1) * len(plan.jobs), nil
}

// attachMeshes hands the converted meshes to their nodes.
func (l *loader) attachMeshes(model *scene.Model) error {
	for _, plan := range l.meshes {
		for i, job := range plan.jobs {
			plan.primitives[i].Mesh, plan.joints = job.mesh, max(plan.joints, job.joints)
		}
		plan.primitives = slices.DeleteFunc(plan.primitives, func(p scene.Primitive) bool { return p.Mesh == nil })
	}
	for i := range l.doc.Nodes {
		desc, node := &l.doc.Nodes[i], &model.Nodes[i]
		if desc.Mesh == nil {
			continue
		}
		plan := l.meshes[int(*desc.Mesh)]
		node.Primitives = slices.Clip(plan.primitives)
		if plan.joints == 0 {
			node.Skin = nil
		} else if node.Skin != nil && plan.joints > len(node.Skin.Joints) {
			return errorAt(item("nodes", i)+".skin", "meshes[%d] uses joint %d, and skins[%d] has %d joints",
				int(*desc.Mesh), plan.joints-1, int(*desc.Skin), len(node.Skin.Joints))
		}
	}
	return nil
}

func (l *loader) skin(index int) (*scene.Skin, error) {
	return l.skins.get(index, func() (*scene.Skin, error) {
		desc := &l.doc.Skins[index]
		if err := l.budget.spend(len(desc.Joints) * int(unsafe.Sizeof(mgl32.Mat4{}))); err != nil {
			return nil, err
		}
		skin := &scene.Skin{InverseBind: slices.Repeat([]mgl32.Mat4{mgl32.Ident4()}, len(desc.Joints))}
		for _, joint := range desc.Joints {
			skin.Joints = append(skin.Joints, int(joint))
		}
		if desc.InverseBindMatrices == nil {
			return skin, nil
		}
		values, err := l.wholeAccessor(*desc.InverseBindMatrices, "MAT4")
		if err == nil && len(values) < 16*len(skin.Joints) {
			err = fmt.Errorf("has %d matrices for %d joints", len(values)/16, len(skin.Joints))
		}
		if err != nil {
			return nil, locate(item("skins", index)+".inverseBindMatrices", err)
		}
		for i := range skin.InverseBind {
			skin.InverseBind[i] = mgl32.Mat4(values[16*i:])
		}
		return skin, nil
	})
}

// instanceTransforms returns nil for a node that is not instanced.
func (l *loader) instanceTransforms(all attributes) ([]scene.Transform, error) {
	parts := [...]struct{ name, kind string }{{"TRANSLATION", "VEC3"}, {"ROTATION", "VEC4"}, {"SCALE", "VEC3"}}
	key, count := [...]int{-1, -1, -1}, -1
	for k, part := range parts {
		if index, ok := all[part.name]; ok {
			n := int(l.doc.Accessors[int(index)].Count)
			if count >= 0 && n != count {
				return nil, fmt.Errorf("%s has %d elements, and the attribute before it has %d", part.name, n, count)
			}
			key[k], count = int(index), n
		}
	}
	if count < 0 {
		return nil, nil
	}
	return l.instances.get(key, func() (out []scene.Transform, err error) {
		if count > maxItems {
			return nil, fmt.Errorf("%w: a node may have %d instances, and this has %d", ErrLimit, maxItems, count)
		}
		var values [len(parts)][]float32
		for k, index := range key {
			if index >= 0 {
				if values[k], err = l.wholeAccessor(integer(index), parts[k].kind); err != nil {
					return nil, err
				}
			}
		}
		if err := l.budget.spend(count * int(unsafe.Sizeof(scene.Transform{}))); err != nil {
			return nil, err
		}
		out = slices.Repeat([]scene.Transform{scene.At(0, 0, 0)}, count)
		for i := range out {
			if values[0] != nil {
				out[i].Translation = mgl32.Vec3(values[0][3*i:])
			}
			if values[1] != nil {
				out[i].Rotation = rotation(mgl32.Vec4(values[1][4*i:]))
			}
			if values[2] != nil {
				out[i].Scale = mgl32.Vec3(values[2][3*i:])
			}
		}
		return out, nil
	})
}
