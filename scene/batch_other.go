//go:build !amd64 || purego

package scene

func composeNodes(jobs []nodeJob) { composeNodesPortable(jobs) }

func multiplyAll(jobs []productJob) { multiplyAllPortable(jobs) }

func placeItems(jobs []itemJob) { placeItemsPortable(jobs) }

func boxAround(box *Box, bounds []extent, states []uint32) { boxAroundPortable(box, bounds, states) }

func blendPlain(blends []blend, tracks []track, at keySpan, weight float32, replace bool) {
	blendTracks(blends, tracks, at, weight, replace)
}
