package vulkan

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestFreeList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := span{0, 4096}
		free := freeList{whole}
		var taken []span
		for range rapid.IntRange(1, 200).Draw(t, "steps") {
			if len(taken) > 0 && rapid.IntRange(0, 2).Draw(t, "action") == 0 {
				i := rapid.IntRange(0, len(taken)-1).Draw(t, "victim")
				free.give(taken[i])
				taken = slices.Delete(taken, i, i+1)
				continue
			}
			size, alignment := rapid.IntRange(1, 600).Draw(t, "size"), 1<<rapid.IntRange(0, 8).Draw(t, "alignment")
			s, ok := free.take(size, alignment)
			if !ok {
				continue
			}
			overlaps := slices.ContainsFunc(taken, func(other span) bool { return s.start < other.end && other.start < s.end })
			if offset := s.end - size; overlaps || offset < s.start || offset%alignment != 0 || s.end > whole.end {
				t.Fatalf("took %v for %d bytes aligned to %d, beside %v", s, size, alignment, taken)
			}
			taken = append(taken, s)
		}
		for _, s := range taken {
			free.give(s)
		}
		if !slices.Equal(free, freeList{whole}) {
			t.Fatalf("with all given back, the list is %v", free)
		}
	})
}
