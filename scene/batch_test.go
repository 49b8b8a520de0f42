package scene

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/go-gl/mathgl/mgl32"
)

// These tests hold the loops that this CPU runs against the portable ones.

func randomVector(r *rand.Rand) mgl32.Vec3 {
	return mgl32.Vec3{float32(r.NormFloat64()), float32(r.NormFloat64()), float32(r.NormFloat64())}
}

func randomTransform(r *rand.Rand) Transform {
	return Transform{randomVector(r), mgl32.Quat{W: 0.1 + r.Float32(), V: randomVector(r)}, randomVector(r)}
}

func randomExtent(r *rand.Rand) extent {
	return extent{randomVector(r), mgl32.Vec3{r.Float32(), r.Float32(), r.Float32()}}
}

func TestComposeNodesAgreesWithPortable(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		// Each job's parent is the job before it.
		got, want := [4]affine{identity()}, [4]affine{identity()}
		var jobs, portable []nodeJob
		for i := range r.IntN(4) {
			local := randomTransform(r)
			jobs = append(jobs, nodeJob{&got[i+1], &got[i], &local})
			portable = append(portable, nodeJob{&want[i+1], &want[i], &local})
		}
		composeNodes(jobs)
		composeNodesPortable(portable)
		for i := range got {
			for row := range got[i] {
				if agree := got[i][row].Sub(want[i][row]).Len() < 1e-4; !agree {
					t.Fatalf("matrix %d is %v, want %v", i, got[i], want[i])
				}
			}
		}
	}
}

func TestMultiplyAllAgreesWithPortable(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 100 {
		var left, right, got, want affine
		compose(&left, new(randomTransform(r)))
		compose(&right, new(randomTransform(r)))
		multiplyAll([]productJob{{&got, &left, &right}})
		multiplyAllPortable([]productJob{{&want, &left, &right}})
		for row := range got {
			if agree := got[row].Sub(want[row]).Len() < 1e-4; !agree {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	}
}

func TestBlendPlainAgreesWithPortable(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for range 300 {
		var got, want [3]blend
		for range 3 {
			var vectors, rotations []float32
			for range 3 {
				transform := randomTransform(r)
				q := quaternion(transform.Rotation).normalized()
				vectors, rotations = append(vectors, transform.Translation[:]...), append(rotations, q.x, q.y, q.z, q.w)
			}
			tracks := []track{
				{Channel: &Channel{Path: Rotation, Values: rotations}, run: run{1, 1}, width: 4},
				{Channel: &Channel{Values: vectors}, run: run{0, 1}, width: 3},
			}
			at, weight, replace := keySpan{key: r.IntN(2), share: 1 - r.Float32()}, 0.01+r.Float32(), r.IntN(4) == 0
			blendPlain(got[:], tracks, at, weight, replace)
			blendTracks(want[:], tracks, at, weight, replace)
		}
		got[0].value.w = 0
		for i := range got {
			if miss := got[i].value.minus(want[i].value); !(miss.dot(miss) < 1e-10) || got[i].weight != want[i].weight {
				t.Fatalf("blend %d is %v, want %v", i, got[i], want[i])
			}
		}
	}
}

func TestPlaceItemsAgreesWithPortable(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range 1000 {
		var world affine
		transform, local := randomTransform(r), randomExtent(r)
		if i%7 == 0 {
			transform.Scale = mgl32.Vec3{}
		}
		compose(&world, &transform)
		if i%5 == 0 {
			world[r.IntN(3)][r.IntN(4)] = float32([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[r.IntN(3)])
		}

		// The second of each pair shows a write out of bounds.
		var got, want [2]extent
		gotState := r.Uint32()
		wantState := gotState
		placeItems([]itemJob{{&got[0], &gotState, &world, &local}})
		placeItemsPortable([]itemJob{{&want[0], &wantState, &world, &local}})
		if wantState&stateDegenerate != 0 {
			gotState, wantState, got[0], want[0] = gotState|stateMirrored, wantState|stateMirrored, extent{}, extent{}
		}
		agree := got[0].center.Sub(want[0].center).Len()+got[0].half.Sub(want[0].half).Len() < 1e-5
		if !agree || got[1] != want[1] || gotState != wantState {
			t.Fatalf("%v gives %v in state %x, want %v in state %x", world, got, gotState, want, wantState)
		}
	}
}

func TestBoxAroundAgreesWithPortable(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	var bounds []extent
	var states []uint32
	for range 100 {
		got, want := emptyBox(), emptyBox()
		boxAround(&got, bounds, states)
		boxAroundPortable(&want, bounds, states)
		if got != want {
			t.Fatalf("%d items give %v, want %v", len(states), got, want)
		}
		bounds, states = append(bounds, randomExtent(r)), append(states, r.Uint32())
	}
}
