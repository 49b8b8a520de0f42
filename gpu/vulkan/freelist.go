package vulkan

import (
	"cmp"
	"slices"
)

// span is the bytes from start up to end.
type span struct{ start, end int }

// freeList is the free parts of a block of memory, in order, with no two touching.
type freeList []span

// take removes the first stretch of size bytes that starts on the alignment.
func (f *freeList) take(size, alignment int) (span, bool) {
	for i, free := range *f {
		start := alignUp(free.start, alignment)
		if start+size > free.end {
			continue
		}
		// The padding goes with the allocation. Left here, slivers of it would
		// make every search longer.
		taken := span{free.start, start + size}
		if (*f)[i].start = taken.end; taken.end == free.end {
			*f = slices.Delete(*f, i, i+1)
		}
		return taken, true
	}
	return span{}, false
}

// give returns what take gave.
func (f *freeList) give(s span) {
	list := *f
	from, _ := slices.BinarySearchFunc(list, s.start, func(free span, start int) int { return cmp.Compare(free.start, start) })
	to := from
	if to < len(list) && list[to].start == s.end {
		s.end = list[to].end
		to++
	}
	if from > 0 && list[from-1].end == s.start {
		from--
		s.start = list[from].start
	}
	*f = slices.Replace(list, from, to, s)
}

// alignUp rounds n up to a power of two's multiple.
func alignUp(n, alignment int) int { return (n + alignment - 1) &^ (alignment - 1) }
