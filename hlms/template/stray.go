package template

import (
	"fmt"
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln-render/kiln/internal/spell"
)

// hookPrefix starts the names of the pieces that templates leave to their users.
const hookPrefix = "custom_"

// maxHookName bounds the search for the nearest name.
const maxHookName = 64

// Hooks knows which pieces some sets insert, and so which are defined in vain. Only
// names that look like a hook's count: a library may well hold helpers that nothing uses.
type Hooks struct {
	sets []*Set
	// inserted holds the stages that insert each name, as bits. One with a loop
	// variable is cut after its @.
	inserted map[string]uint8
	// names are the hooks, sorted, and stems the names that were cut.
	names, stems []string
}

// FindHooks searches the sets. The names in also are read by the caller, in every stage.
func FindHooks(sets []*Set, also ...string) *Hooks {
	h := &Hooks{sets: sets, inserted: map[string]uint8{}}
	for _, name := range also {
		h.inserted[name] = 1<<len(stageNames) - 1
	}
	for _, s := range sets {
		for f, stages := range s.filesWithStages() {
			for _, name := range pieceNames(f.data, atInsertPiece) {
				if stem, _, looped := strings.Cut(name, "@"); looped {
					name = stem + "@"
				}
				h.inserted[name] |= stages
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(h.inserted)) {
		if stem, looped := strings.CutSuffix(name, "@"); looped {
			h.stems = append(h.stems, stem)
		} else if strings.HasPrefix(name, hookPrefix) {
			h.names = append(h.names, name)
		}
	}
	return h
}

// Inserts reports whether a file inserts the piece, in any branch.
func (s *Set) Inserts(piece string) (found bool) {
	for _, f := range s.files {
		for _, name := range pieceNames(f.data, atInsertPiece) {
			if name == piece {
				return true
			}
		}
	}
	return false
}

// Strays warns of the hooks that the sets' files misspell, or define for the wrong
// stage, and of files with pieces that are not read because of their names.
func (h *Hooks) Strays() (warnings []Warning) {
	readers := map[string]uint8{} // a library's file is in several sets
	for _, s := range h.sets {
		for f, stages := range s.filesWithStages() {
			readers[f.name] |= stages
		}
	}
	for _, s := range h.sets {
		for _, f := range s.files {
			for at, name := range pieceNames(f.data, atPiece) {
				if message := h.check(name, readers[f.name]); message != "" && len(warnings) < maxWarnings {
					warnings = appendNew(warnings, Warning{f.position(f.base + origin(at)), message})
				}
			}
		}
		for _, name := range s.misnamed {
			warnings = appendNew(warnings, Warning{Position{File: name}, "it is not read: a piece file has piece_vs, piece_ps, piece_cs or piece_all in its name"})
		}
	}
	return warnings
}

// StrayAmong is Strays for pieces from code, which may insert each other.
func (h *Hooks) StrayAmong(pieces []Piece) (warnings []Warning) {
	inserted := map[string]bool{}
	for _, p := range pieces {
		for _, name := range pieceNames([]byte(p.Text), atInsertPiece) {
			inserted[name] = true
		}
	}
	for _, p := range pieces {
		if message := h.check(p.Name, 1<<len(stageNames)-1); message != "" && !inserted[p.Name] {
			warnings = append(warnings, Warning{Position{File: p.fileName()}, message})
		}
	}
	return warnings
}

// check returns what is wrong with a definition that some stages see, or "".
func (h *Hooks) check(name string, stages uint8) string {
	where := h.inserted[name]
	if where&stages != 0 || len(name) > maxHookName || strings.Contains(name, "@") ||
		slices.ContainsFunc(h.stems, func(stem string) bool { return strings.HasPrefix(name, stem) }) {
		return ""
	}
	limit := 3
	if strings.HasPrefix(strings.ToLower(name), hookPrefix) {
		limit = maxHookName
	}
	nearest := spell.Nearest(name, h.names, limit)
	for stage, names := range stageNames {
		if nearest == name && where&(1<<stage) != 0 {
			return fmt.Sprintf("only the %s stage inserts the piece %q, so its file needs %s or piece_all in its name", names.name, name, names.pieceMark)
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("nothing inserts the piece %q; did you mean %q?", name, nearest)
	case limit == maxHookName:
		return fmt.Sprintf("nothing inserts the piece %q", name)
	}
	return ""
}

func appendNew(warnings []Warning, w Warning) []Warning {
	if slices.Contains(warnings, w) {
		return warnings
	}
	return append(warnings, w)
}

// filesWithStages yields each file with the stages that read it, as bits.
func (s *Set) filesWithStages() iter.Seq2[*file, uint8] {
	return func(yield func(*file, uint8) bool) {
		stages := map[*file]uint8{}
		for i, stage := range s.stages {
			stages[stage.template] |= 1 << i
			for _, f := range stage.pieceFiles {
				stages[f] |= 1 << i
			}
		}
		for _, f := range s.files {
			if !yield(f, stages[f]) {
				return
			}
		}
	}
}

// pieceNames yields the offset and the argument of each use of a directive.
func pieceNames(b []byte, directive string) iter.Seq2[int, string] {
	const reach = 256
	return func(yield func(int, string) bool) {
		for at := find(b, 0, directive); at >= 0; at = find(b, at+1, directive) {
			start, end, f := parenthesis(b[:min(at+reach, len(b))], at, directive)
			if f == nil && !yield(at, strings.TrimSpace(string(b[start:end]))) {
				return
			}
		}
	}
}

// isMisnamed reports a file of pieces that no stage would read.
func isMisnamed(folder Folder, name string) bool {
	extension := strings.ToLower(path.Ext(name))
	if extension != ".glsl" && extension != ".any" || strings.HasPrefix(name, ".") {
		return false
	}
	for stage, names := range stageNames {
		// Ogre has templates and pieces for more stages.
		if isPieceFile(name, Stage(stage)) || name == names.template || otherStage.MatchString(name) {
			return false
		}
	}
	f, _ := new(Set).read(folder, name)
	return f != nil && find(f.data, 0, atPiece) >= 0
}

var otherStage = regexp.MustCompile(`(?i)(piece|Shader)_[ghd]s`)
