package main

import (
	"path/filepath"
	"testing"
)

// Mesa keeps a file for each piece of code that it generates. If workers prime with
// exactly the state that frames draw with, they leave as many as one thread does.
func TestWorkersPrimeWhatLaterFramesDraw(t *testing.T) {
	generated := map[string]int{}
	for _, threading := range []string{"off", "on"} {
		dir := t.TempDir()
		t.Setenv("MESA_SHADER_CACHE_DIR", dir)
		mustRun(t, dir, "render", "demo:streaming", "-o", "x.png", "--size", "32x32", "--frames", "14", "--warmup=false", "--no-cache", "--threading", threading)
		files, err := filepath.Glob(filepath.Join(dir, "*", "*", "*"))
		if err != nil {
			t.Fatal(err)
		}
		generated[threading] = len(files)
	}
	if generated["on"] != generated["off"] {
		t.Errorf("the driver generated %d pieces of code with workers, and %d without", generated["on"], generated["off"])
	}
}
