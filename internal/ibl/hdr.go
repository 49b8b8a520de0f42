package ibl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The limits on a .hdr file.
const (
	MaxWidth  = 32767 // the most that run-length encoding can describe
	MaxHeight = 16384
	maxHeader = 1 << 16
)

// The causes for which a file is refused.
var (
	ErrFormat   = errors.New("not a valid Radiance .hdr file")
	ErrTooLarge = errors.New("the environment is too large")
)

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrFormat, fmt.Sprintf(format, args...))
}

// header is what comes before a file's scanlines.
type header struct {
	width, height         int
	bottomUp, rightToLeft bool
}

// decode reads a file into a sky. It holds one scanline of the file at a time,
// so memory is bounded by the sky's size.
func decode(ctx context.Context, data []byte) (*picture, error) {
	h, rest, err := parseHeader(data)
	if err != nil {
		return nil, err
	}
	if need := h.height * shortestScanline(h.width); len(rest) < need {
		return nil, malformed("%dx%d pixels take at least %d bytes, and %d are left", h.width, h.height, need, len(rest))
	}
	sky := newResampler(h.width, h.height)
	planes, row := make([]byte, 4*h.width), make([]rgb, h.width)
	for line := range h.height {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		offset := len(data) - len(rest)
		if rest, err = readScanline(planes, rest); err != nil {
			return nil, malformed("scanline %d, at byte %d: %v", line, offset, err)
		}
		toRadiance(row, planes)
		if h.rightToLeft {
			slices.Reverse(row)
		}
		if h.bottomUp {
			line = h.height - 1 - line
		}
		sky.add(line, row)
	}
	return sky.picture, nil
}

func parseHeader(data []byte) (h header, rest []byte, err error) {
	if bytes.HasPrefix(data, []byte("version https://git-lfs")) {
		return h, nil, malformed("it is a Git LFS pointer; run git lfs pull")
	}
	if !bytes.HasPrefix(data, []byte("#?")) {
		return h, nil, malformed("it does not start with #?RADIANCE")
	}
	rest = data
	for blank := false; ; {
		end := bytes.IndexByte(rest, '\n')
		if end < 0 || len(data)-len(rest)+end > maxHeader {
			return h, nil, malformed("the header does not end")
		}
		line := strings.TrimSpace(string(rest[:end]))
		rest = rest[end+1:]
		if format, ok := strings.CutPrefix(line, "FORMAT="); ok && strings.TrimSpace(format) != "32-bit_rle_rgbe" {
			return h, nil, malformed("the format is %.40q, and only 32-bit_rle_rgbe is supported", format)
		}
		if line == "" {
			blank = true
		} else if blank {
			h, err = parseResolution(line)
			return h, rest, err
		}
	}
}

func parseResolution(line string) (header, error) {
	wrong := malformed("the resolution is %.40q, not of the form \"-Y 512 +X 1024\"", line)
	f := strings.Fields(line)
	if len(f) != 4 || f[0] != "-Y" && f[0] != "+Y" || f[2] != "+X" && f[2] != "-X" {
		return header{}, wrong
	}
	// A number out of range comes back as the nearest int, and any other mistake as 0.
	height, _ := strconv.Atoi(f[1])
	width, _ := strconv.Atoi(f[3])
	if width < 1 || height < 1 {
		return header{}, wrong
	}
	if width > MaxWidth || height > MaxHeight {
		return header{}, fmt.Errorf("%w: it is %dx%d, and the limit is %dx%d", ErrTooLarge, width, height, MaxWidth, MaxHeight)
	}
	return header{width, height, f[0] == "+Y", f[2] == "-X"}, nil
}

// Scanlines under minEncodedWidth are never run-length encoded.
const minEncodedWidth, longestRun = 8, 127

func shortestScanline(width int) int {
	if width < minEncodedWidth {
		return 4 * width
	}
	return 4 + 4*2*((width+longestRun-1)/longestRun)
}

var errShort = errors.New("the file ends early")

// readScanline fills planes with a scanline's red, green, blue and exponent bytes.
func readScanline(planes, data []byte) (rest []byte, err error) {
	width := len(planes) / 4
	if width < minEncodedWidth || len(data) < 4 || data[0] != 2 || data[1] != 2 || data[2] >= 128 {
		if len(data) < len(planes) {
			return nil, errShort
		}
		for i, b := range data[:len(planes)] {
			planes[i%4*width+i/4] = b
		}
		return data[len(planes):], nil
	}
	if length := int(data[2])<<8 | int(data[3]); length != width {
		return nil, fmt.Errorf("it has %d pixels, not %d", length, width)
	}
	data = data[4:]
	for plane := range slices.Chunk(planes, width) {
		if data, err = readRuns(plane, data); err != nil {
			return nil, err
		}
	}
	return data, nil
}

func readRuns(plane, data []byte) (rest []byte, err error) {
	for len(plane) > 0 {
		if len(data) < 2 {
			return nil, errShort
		}
		count, repeats := int(data[0]), data[0] > 128
		if repeats {
			count -= 128
		}
		switch {
		case count == 0 || count > len(plane):
			return nil, fmt.Errorf("a run of %d pixels where %d are left", count, len(plane))
		case repeats:
			run, value := plane[:count], data[1]
			for i := range run {
				run[i] = value
			}
			data = data[2:]
		case len(data) <= count:
			return nil, errShort
		default:
			copy(plane, data[1:1+count])
			data = data[1+count:]
		}
		plane = plane[count:]
	}
	return data, nil
}

func toRadiance(row []rgb, planes []byte) {
	// Within these, sums of texels neither overflow nor turn denormal, which is slow.
	const darkest, brightest = 128 - 40, 128 + 40
	n := len(row)
	r, g, b, e := planes[:n], planes[n:][:n], planes[2*n:][:n], planes[3*n:][:n]
	for x := range row {
		var scale float32 // 2^(e-136)
		if e[x] >= darkest {
			scale = math.Float32frombits((uint32(min(e[x], brightest)) - 136 + 127) << 23)
		}
		row[x] = rgb{float32(r[x]), float32(g[x]), float32(b[x])}.times(scale)
	}
}
