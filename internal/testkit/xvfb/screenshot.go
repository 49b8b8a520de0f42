package xvfb

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"os"
	"sync"
)

// screens maps a display to the file that its server keeps the screen in.
var screens sync.Map

// xwdHeader starts that file. A colour map and the pixels follow it.
type xwdHeader struct {
	Size          uint32
	_             [3]uint32
	Width, Height uint32
	_             [6]uint32
	Stride        uint32
	_             [6]uint32
	Colors        uint32
}

const xwdColorSize = 12

// Screenshot returns what a display that this package started is showing. With
// no window manager, new windows open at the top left.
func Screenshot(display string) (*image.RGBA, error) {
	path, found := screens.Load(display)
	if !found {
		return nil, fmt.Errorf("the display %q was not started by this package", display)
	}
	data, err := os.ReadFile(path.(string))
	if err != nil {
		return nil, err
	}
	var header xwdHeader
	if _, err := binary.Decode(data, binary.BigEndian, &header); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	pixels := data[header.Size+header.Colors*xwdColorSize:]
	screen := image.NewRGBA(image.Rect(0, 0, int(header.Width), int(header.Height)))
	for y := range int(header.Height) {
		for x := range int(header.Width) {
			rgb := binary.NativeEndian.Uint32(pixels[y*int(header.Stride)+4*x:])
			screen.SetRGBA(x, y, color.RGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 255})
		}
	}
	return screen, nil
}
