// Package spell finds the name that a user meant.
package spell

// Nearest returns the first of the names that take fewest edits to reach from typed,
// or "" if all take more than limit.
func Nearest(typed string, names []string, limit int) (nearest string) {
	for _, name := range names {
		if max(len(name)-len(typed), len(typed)-len(name)) > limit {
			continue
		}
		if edits := distance(typed, name); edits <= limit {
			nearest, limit = name, edits-1
		}
	}
	return nearest
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
