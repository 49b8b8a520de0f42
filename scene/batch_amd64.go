//go:build !purego

package scene

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX && cpu.X86.HasFMA

func composeNodes(jobs []nodeJob) {
	if hasVectors {
		composeNodesAVX(jobs)
	} else {
		composeNodesPortable(jobs)
	}
}

func multiplyAll(jobs []productJob) {
	if hasVectors {
		multiplyAllAVX(jobs)
	} else {
		multiplyAllPortable(jobs)
	}
}

func placeItems(jobs []itemJob) {
	if hasVectors {
		placeItemsAVX(jobs)
	} else {
		placeItemsPortable(jobs)
	}
}

func boxAround(box *Box, bounds []extent, states []uint32) {
	if hasVectors {
		boxAroundAVX(box, bounds[:len(states)], states)
	} else {
		boxAroundPortable(box, bounds, states)
	}
}

func blendPlain(blends []blend, tracks []track, at keySpan, weight float32, replace bool) {
	if hasVectors {
		blendPlainAVX(blends, tracks, at.key, at.share, weight, replace)
	} else {
		blendTracks(blends, tracks, at, weight, replace)
	}
}

// slerpTerms has i² and 1/(i(2i+1)) for the terms of slerp's series, from i = 1 until they are too small to count.
//
//nolint:unused // by the assembly
var slerpTerms = func() (terms [24][2]float32) {
	for n := range terms {
		i := float32(n + 1)
		terms[n] = [2]float32{i * i, 1 / (i * (2*i + 1))}
	}
	return terms
}()

//go:noescape
func blendPlainAVX(blends []blend, tracks []track, key int, share, weight float32, replace bool)

//go:noescape
func composeNodesAVX(jobs []nodeJob)

//go:noescape
func multiplyAllAVX(jobs []productJob)

//go:noescape
func placeItemsAVX(jobs []itemJob)

//go:noescape
func boxAroundAVX(box *Box, bounds []extent, states []uint32)
