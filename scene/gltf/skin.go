package gltf

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// surplus is the influences of a vertex that are lighter than its heaviest four.
type surplus struct {
	vertex int
	joints []scene.JointWeight
	share  float64 // of the vertex's weight
}

// skin returns the mesh's Skin and Blends, and sets the job's joints.
func (r *vertexReader) skin(report *reporter) ([]gpu.VertexSkin, [][]scene.JointWeight) {
	if r.job.attributes["JOINTS_0"] == nil {
		return nil, nil
	}
	out, lighter := r.influences()
	if r.err != nil {
		return nil, nil
	}
	var surpluses []surplus
	for i, joints := range lighter {
		if extra := total(joints); extra > 0 {
			surpluses = append(surpluses, surplus{i, joints, extra / (extra + sum(out[i].Weights))})
		}
	}
	if room := math.MaxUint16 + 1 - r.job.joints; len(surpluses) > room {
		report.warn(r.job.path, "%d vertices may have more than four joints, so %d keep only their heaviest four", room, len(surpluses)-room)
		slices.SortStableFunc(surpluses, func(a, b surplus) int { return cmp.Compare(b.share, a.share) })
		surpluses = surpluses[:room]
	}

	for i := range out {
		w := &out[i].Weights
		all := sum(*w)
		if all == 0 {
			w[0], all = 1, 1 // or the vertex would collapse to the origin
		}
		for k := range w {
			w[k] = float32(float64(w[k]) / all)
			out[i].Joints[k] += uint16(len(surpluses))
		}
	}
	var blends [][]scene.JointWeight
	for number, s := range surpluses {
		blends = append(blends, s.blend(&out[s.vertex], uint16(number), len(surpluses)))
	}
	return out, blends
}

// blend merges the surplus with the lightest of the vertex's four, whose weights
// sum to 1, and puts the result in its place. The vertex's joint numbers start at first.
func (s surplus) blend(v *gpu.VertexSkin, number uint16, first int) []scene.JointWeight {
	k, extra := lightest(v), total(s.joints)
	v.Weights = v.Weights.Mul(float32(1 - s.share))
	whole := float64(v.Weights[k]) + s.share
	for i := range s.joints {
		s.joints[i].Weight = float32(float64(s.joints[i].Weight) / extra * s.share / whole)
	}
	blend := append(s.joints, scene.JointWeight{Joint: v.Joints[k] - uint16(first), Weight: float32(float64(v.Weights[k]) / whole)})
	v.Joints[k], v.Weights[k] = number, float32(whole)
	return blend
}

// influences returns each vertex's heaviest four and, if there is more than one set, its others.
func (r *vertexReader) influences() (out []gpu.VertexSkin, lighter [][]scene.JointWeight) {
	out = make([]gpu.VertexSkin, len(r.rows))
	if r.job.attributes["JOINTS_1"] != nil {
		lighter = make([][]scene.JointWeight, len(out))
	}
	joints, weights := make([]mgl32.Vec4, len(out)), make([]mgl32.Vec4, len(out))
	r.job.joints = 1
	for set := 0; r.job.attributes[numbered("JOINTS_", set)] != nil && r.err == nil; set++ {
		name := numbered("JOINTS_", set)
		numbers := *r.job.attributes[name]
		numbers.normalized = false
		r.read(&numbers, func(i int) []float32 { return joints[i][:] })
		r.read(r.job.attributes[numbered("WEIGHTS_", set)], func(i int) []float32 { return weights[i][:] })
		for i := range out {
			for k, weight := range weights[i] {
				if weight <= 0 {
					continue // whatever its joint is
				}
				joint := joints[i][k]
				if joint < 0 || joint > math.MaxUint16 {
					r.err = locate(r.job.path+".attributes."+name, fmt.Errorf("joint %v is out of range", joint))
					return nil, nil
				}
				r.job.joints = max(r.job.joints, int(joint)+1)
				if left := addInfluence(&out[i], scene.JointWeight{Joint: uint16(joint), Weight: weight}); left.Weight > 0 {
					lighter[i] = append(lighter[i], left)
				}
			}
		}
	}
	return out, lighter
}

// addInfluence keeps the heaviest four, and returns the fifth.
func addInfluence(v *gpu.VertexSkin, j scene.JointWeight) scene.JointWeight {
	if k := lightest(v); j.Weight > v.Weights[k] {
		v.Joints[k], v.Weights[k], j.Joint, j.Weight = j.Joint, j.Weight, v.Joints[k], v.Weights[k]
	}
	return j
}

func lightest(v *gpu.VertexSkin) int { return slices.Index(v.Weights[:], slices.Min(v.Weights[:])) }

func sum(w mgl32.Vec4) float64 { return float64(w[0]) + float64(w[1]) + float64(w[2]) + float64(w[3]) }

func total(joints []scene.JointWeight) (weight float64) {
	for _, j := range joints {
		weight += float64(j.Weight)
	}
	return weight
}
