package quickpng

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"hash/crc32"
	"image"
	"io"
	"runtime"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"
)

const (
	// bandBytes of rows are compressed on their own. The file does not depend on the number of cores.
	bandBytes = 512 << 10
	level     = 2
	zlibStart = "\x78\x01"
)

// Encode writes a picture on every core, with alpha only if it has any.
func Encode(w io.Writer, img *image.NRGBA) error {
	if img.Rect.Empty() {
		return errors.New("an empty picture cannot be a PNG")
	}
	channels, colorType := 4, byte(typeRGBA)
	if img.Opaque() {
		channels, colorType = 3, typeRGB
	}
	width, height := img.Rect.Dx(), img.Rect.Dy()
	lineBytes := 1 + channels*width
	bandRows := max(bandBytes/lineBytes, 1)
	lines, bands := make([][]byte, (height+bandRows-1)/bandRows), make([]bytes.Buffer, (height+bandRows-1)/bandRows)
	bands[0].WriteString(zlibStart)

	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range bands {
		group.Go(func() error {
			lines[i] = filterRows(img, i*bandRows, min((i+1)*bandRows, height), channels)
			return deflate(&bands[i], lines[i], i == len(bands)-1)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	sum := adler32.New()
	for _, band := range lines {
		sum.Write(band)
	}
	bands[len(bands)-1].Write(sum.Sum(nil))

	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(width)), uint32(height))
	file := appendChunk([]byte(signature), "IHDR", append(header, 8, colorType, 0, 0, 0))
	for i := range bands {
		file = appendChunk(file, "IDAT", bands[i].Bytes())
	}
	_, err := w.Write(appendChunk(file, "IEND", nil))
	return err
}

// filterRows uses Paeth's filter throughout: in a rendered picture, trying the others saves next to nothing.
func filterRows(img *image.NRGBA, first, end, channels int) []byte {
	width := img.Rect.Dx()
	lineBytes := 1 + channels*width
	lines, above := make([]byte, (end-first)*lineBytes+1), make([]byte, 4*width)
	for y := first; y < end; y++ {
		if y > 0 {
			above = img.Pix[(y-1)*img.Stride:]
		}
		line := lines[(y-first)*lineBytes:]
		line[0] = filterPaeth
		filterRow(line[1:], img.Pix[y*img.Stride:][:4*width], above, channels)
	}
	return lines[:len(lines)-1]
}

// deflate ends on a whole byte, so that the next band can follow.
func deflate(w io.Writer, data []byte, last bool) error {
	compressor, err := flate.NewWriter(w, level)
	if err != nil {
		return err
	}
	if _, err := compressor.Write(data); err != nil {
		return err
	}
	if last {
		return compressor.Close()
	}
	return compressor.Flush()
}

func appendChunk(file []byte, name string, data []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
	start := len(file)
	file = append(append(file, name...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}
