// Package quickpng reads and writes the common kind of PNG, with 8 bits of RGB or
// RGBA, in a fraction of image/png's time. That is much of the way from a file to a picture.
package quickpng

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
	"io"

	"github.com/klauspost/compress/flate"
)

const (
	signature = "\x89PNG\r\n\x1a\n"
	// The colour types.
	typeRGB, typeRGBA = 2, 6
	// chunkFrame is a chunk's length, name and checksum.
	chunkFrame = 12
	// bestRatio is the most that deflate can shrink anything.
	bestRatio = 1032
)

// Decode gives the pixels that png.Decode does. It leaves other kinds, and the
// wording of faults, to that.
func Decode(file []byte) (image.Image, error) {
	if img := decodeCommon(file); img != nil {
		return img, nil
	}
	return png.Decode(bytes.NewReader(file))
}

func decodeCommon(file []byte) *image.NRGBA {
	header, stream := readChunks(file)
	if len(header) != 13 || !hasPlainZlibHeader(stream) {
		return nil
	}
	width, height := int64(binary.BigEndian.Uint32(header)), int64(binary.BigEndian.Uint32(header[4:]))
	channels := map[[5]byte]int{{8, typeRGB}: 3, {8, typeRGBA}: 4}[[5]byte(header[8:])] // and not interlaced
	if channels == 0 || width == 0 || height == 0 || width > int64(len(stream))*bestRatio/int64(channels)/height {
		return nil
	}

	// The stream's own checksum is left out: it is slow, and the chunks' cover the same bytes.
	inflated := flate.NewReader(bytes.NewReader(stream[2:]))
	img := image.NewNRGBA(image.Rect(0, 0, int(width), int(height)))
	line, above := make([]byte, 1+channels*int(width)+1), make([]byte, img.Stride)
	for y := range int(height) {
		row := img.Pix[y*img.Stride:][:img.Stride]
		if _, err := io.ReadFull(inflated, line[:len(line)-1]); err != nil || !unfilter(line[0], row, above, line[1:], channels) {
			return nil
		}
		above = row
	}
	if n, err := inflated.Read(line); n > 0 || err != io.EOF {
		return nil
	}
	return img
}

// readChunks returns nothing if a chunk is damaged, or makes a colour transparent.
func readChunks(file []byte) (header, stream []byte) {
	rest, isPNG := bytes.CutPrefix(file, []byte(signature))
	var parts [][]byte
	for isPNG && len(rest) >= chunkFrame {
		size := binary.BigEndian.Uint32(rest)
		if int64(size) > int64(len(rest)-chunkFrame) {
			break
		}
		chunk := rest[4:][:4+size]
		if crc32.ChecksumIEEE(chunk) != binary.BigEndian.Uint32(rest[4+len(chunk):]) {
			break
		}
		switch data := chunk[4:]; string(chunk[:4]) {
		case "IHDR":
			if header != nil {
				return nil, nil
			}
			header = data
		case "IDAT":
			parts = append(parts, data)
		case "tRNS":
			return nil, nil
		case "IEND":
			return header, bytes.Join(parts, nil)
		}
		rest = rest[chunkFrame+size:]
	}
	return nil, nil
}

// hasPlainZlibHeader reports deflate with no dictionary.
func hasPlainZlibHeader(stream []byte) bool {
	return len(stream) > 2 && stream[0]&0x8f == 8 && stream[1]&0x20 == 0 && binary.BigEndian.Uint16(stream)%31 == 0
}
