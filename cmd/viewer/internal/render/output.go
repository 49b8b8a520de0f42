package render

import (
	"bufio"
	"cmp"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/internal/atomicfile"
	"github.com/kiln-render/kiln/internal/quickpng"
)

// otherFormats would mislead as the extension of a PNG file.
var otherFormats = []string{"avif", "bmp", "dds", "exr", "gif", "hdr", "heic", "jxl", "ktx2", "mov", "mp4", "ppm", "tga", "tif", "tiff", "webm", "webp"}

// output is where the pictures go, and in what form.
type output struct {
	pattern pattern
	format  app.Choice
	quality int
	stdout  io.Writer

	scenes []os.FileInfo
	// written has the scene that each file was written for.
	written map[string]string
}

// check fails before the work is done, not after.
func (o *output) check(scenes, names []string) error {
	switch {
	case o.pattern == "":
		return app.Usagef("render needs -o OUT.png")
	case len(scenes) > 1 && !o.pattern.hasName():
		return app.Usagef("-o %q has room for one scene; for %d, put %s in it, as in \"out/%[3]s.png\"", o.pattern, len(scenes), nameField)
	case o.quality < 1 || o.quality > 100:
		return app.Usagef("--quality must be from 1 to 100")
	}
	if err := o.chooseFormat(); err != nil {
		return err
	}
	if o.pattern == standardOutput {
		if file, ok := o.stdout.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
			return app.Usagef("-o - would write a picture to the terminal; redirect it")
		}
		return nil
	}

	o.written = map[string]string{}
	for _, scene := range scenes {
		if info, err := os.Stat(scene); err == nil {
			o.scenes = append(o.scenes, info)
		}
	}
	for _, name := range names {
		if file := o.pattern.expand(name, 0); o.isScene(file) {
			return app.Usagef("-o %q would overwrite the scene", file)
		}
	}
	if o.pattern.hasName() || o.pattern.hasFrame() {
		return nil // its folders are made as they are needed
	}
	file := o.pattern.expand("", 0)
	if _, err := os.Stat(filepath.Dir(file)); err != nil {
		return fmt.Errorf("cannot write %q: %w", file, err)
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write %q: it is a folder", file)
	}
	return nil
}

func (o *output) chooseFormat() error {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(string(o.pattern)), "."))
	named := map[string]string{"png": "png", "jpg": "jpg", "jpeg": "jpg"}[extension]
	switch {
	case slices.Contains(otherFormats, extension):
		return app.Usagef("-o %q: pictures are written as .png or .jpg", o.pattern)
	case o.format.Word == "":
		o.format.Word = named
	case named != "" && named != o.format.Word:
		return app.Usagef("-o %q contradicts --format %s", o.pattern, o.format.Word)
	}
	return nil
}

func (o *output) isJPEG() bool { return o.format.Word == "jpg" }

func (o *output) isScene(file string) bool {
	info, err := os.Stat(file)
	return err == nil && slices.ContainsFunc(o.scenes, func(scene os.FileInfo) bool { return os.SameFile(scene, info) })
}

// write saves one frame of a scene, and returns where. Calls must not overlap.
func (o *output) write(scene, name string, frame int, picture *image.NRGBA) (file string, err error) {
	encode := func(w io.Writer) error { return o.encode(w, picture) }
	if o.pattern == standardOutput {
		buffer := bufio.NewWriter(o.stdout)
		return standardOutput, cmp.Or(encode(buffer), buffer.Flush())
	}
	// Under "{name}%d", frame 11 of "a" meets frame 1 of "a1".
	file = o.pattern.expand(name, frame)
	key := fold(filepath.Clean(file))
	if other, ok := o.written[key]; ok {
		return file, fmt.Errorf("%q would overwrite a picture of %q", file, other)
	}
	if o.isScene(file) {
		return file, fmt.Errorf("%q would overwrite a scene", file)
	}
	o.written[key] = scene
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return file, err
	}
	return file, atomicfile.Write(file, encode)
}

func (o *output) encode(w io.Writer, picture *image.NRGBA) error {
	if !o.isJPEG() {
		return quickpng.Encode(w, picture)
	}
	// JPEG has no alpha, and its encoder is quick only for this type.
	flat := image.NewRGBA(picture.Rect)
	draw.Draw(flat, flat.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(flat, flat.Rect, picture, picture.Rect.Min, draw.Over)
	return jpeg.Encode(w, flat, &jpeg.Options{Quality: o.quality})
}
