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

//go:noescape
func composeNodesAVX(jobs []nodeJob)

//go:noescape
func multiplyAllAVX(jobs []productJob)

//go:noescape
func placeItemsAVX(jobs []itemJob)

//go:noescape
func boxAroundAVX(box *Box, bounds []extent, states []uint32)
