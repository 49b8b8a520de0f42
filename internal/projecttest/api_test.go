package projecttest

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const apiFile = "api/v1.txt"

var update = flag.Bool("update", false, "rewrite "+apiFile)

// TestAPI holds the exported API to its record: what is there stays as it is.
func TestAPI(t *testing.T) {
	file := filepath.Join(root, apiFile)
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	present := exportedAPI(t)
	lost, added := without(recorded, present), without(present, recorded)

	if *update {
		if len(lost) > 0 {
			t.Logf("Dropped from the record, which is right only if they were never released:\n%s", strings.Join(lost, "\n"))
		}
		if err := os.WriteFile(file, []byte(strings.Join(present, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	if len(lost) > 0 {
		t.Errorf("These were removed or changed, which breaks programs that use them. Put them back:\n%s", strings.Join(lost, "\n"))
	}
	if len(added) > 0 {
		t.Errorf("These are new:\n%s\nIf they are to be supported for good, run \"make api\" and commit %s.", strings.Join(added, "\n"), apiFile)
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
