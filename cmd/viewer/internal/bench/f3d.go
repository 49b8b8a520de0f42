package bench

import (
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"slices"
)

// f3dRound times whole processes that turn a file into a PNG. Each program has its
// defaults, so Kiln draws more: an environment's light, MSAA and a tone curve.
func f3dRound(r *round) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	resolution := fmt.Sprintf("%d,%d", r.Size.Width, r.Size.Height)
	for _, model := range r.models {
		if model, err = filepath.Abs(model); err != nil { // so that it is no flag
			return err
		}
		theirs, ours := r.emptyCaches(), r.emptyCaches()
		render := slices.Concat([]string{"render", model, flag("output", ours.picture()), flag("cache", ours.kiln()), flag("size", r.Size.String())},
			r.given("backend", "threading", "threads", "msaa", "specialize"))
		for _, state := range []string{"cold", "warm"} {
			record := r.begin(filepath.Base(model) + ", " + state)
			f3d, err := r.timePicture(theirs, r.f3d, model, "--dry-run", flag("output", theirs.picture()), flag("resolution", resolution))
			if err != nil {
				return err
			}
			kiln, err := r.timePicture(ours, self, render...)
			if err != nil {
				return err
			}
			record("f3d_process_ms", f3d)
			record("kiln_process_ms", kiln)
			record.ratio("process_f3d_over_kiln", f3d, kiln)
		}
	}
	return nil
}

// timePicture runs a program that must leave a picture of something in its folder.
// F3D exits with 0 and a bare background when it cannot read a file.
func (r *round) timePicture(caches cacheFolder, program string, args ...string) (ms float64, err error) {
	if err := os.RemoveAll(caches.picture()); err != nil {
		return 0, err
	}
	if _, err := r.runProcess(caches, program, args...); err != nil {
		return 0, err
	}
	file, err := os.Open(caches.picture())
	if err != nil {
		return 0, fmt.Errorf("%q wrote no picture: %w", program, err)
	}
	defer func() { _ = file.Close() }() // it is only read
	picture, err := png.Decode(file)
	if err != nil {
		return 0, fmt.Errorf("the picture of %q: %w", program, err)
	}
	size := picture.Bounds().Size()
	if size.X != r.Size.Width || size.Y != r.Size.Height {
		return 0, fmt.Errorf("%q drew %dx%d, not %s", program, size.X, size.Y, &r.Size)
	}
	for i := range size.X * size.Y {
		if picture.At(i%size.X, i/size.X) != picture.At(0, 0) {
			return r.processMS, nil
		}
	}
	return 0, fmt.Errorf("%q %q drew nothing", program, args)
}
