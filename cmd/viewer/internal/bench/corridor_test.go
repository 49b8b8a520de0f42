package bench

import "testing"

func TestCorridorKeepsToItsBudget(t *testing.T) {
	got := runJSON[corridorResult](t, "--probe=corridor", "--items=2", "--frames=10", "--size=160x90", "--texture-budget=2MiB")
	if len(got.Frames) != 10 {
		t.Fatalf("%d frames", len(got.Frames))
	}
	for i, f := range got.Frames {
		if f.TextureBytes == 0 || f.TextureBytes > 2<<20 || f.Skipped+f.Fallback > 0 || f.WaitMS > 0 {
			t.Errorf("frame %d: %+v", i, f)
		}
	}
}
