package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestFill(t *testing.T) {
	results := fstest.MapFS{"f3d.json": {Data: []byte(`{"benchmarks": [{"name": "f3d", "figures": [
		{"case": "a.glb, cold", "name": "f3d_process_ms", "median": 1234.5},
		{"case": "a.glb, cold", "name": "kiln_process_ms", "median": 500},
		{"case": "a.glb, cold", "name": "process_f3d_over_kiln", "median": 2.469, "min": 2, "max": 3}]}]}`)}}
	const unmeasured = "<!--figures:ogre-->\nkept\n<!--end-->\n"
	got, err := fill("<!--figures:f3d-->\nstale\n<!--end-->\n"+unmeasured, results)
	if err != nil || strings.Contains(got, "stale") || !strings.Contains(got, "| a.glb, cold | 1234 | 500 | 2.47 (2 to 3) |\n") ||
		!strings.HasSuffix(got, unmeasured) {
		t.Errorf("got %q, %v", got, err)
	}

	results["ogre.json"] = results["f3d.json"]
	if _, err := fill(unmeasured, results); err == nil || !strings.Contains(err.Error(), "there is no figure") {
		t.Errorf("a missing figure gave %v", err)
	}
}

func TestThePagesNameTablesThatExist(t *testing.T) {
	for _, page := range pages {
		text, err := os.ReadFile(filepath.Join("../..", page))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := fill(string(text), fstest.MapFS{}); err != nil || !block.Match(text) {
			t.Errorf("%s has no tables, or %v", page, err)
		}
	}
}
