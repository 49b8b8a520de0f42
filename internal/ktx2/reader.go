package ktx2

import (
	"bytes"
	"fmt"
	"io"
	"math/bits"
	"sync"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/texblock"
)

// Format returns the block format from which a device can be given every level
// without decoding it, in its linear form, or else NoFormat.
func (f *File) Format() gpu.Format {
	if !f.layout.changesNothing() || len(f.levels) < bits.Len(uint(max(f.Width, f.Height))) {
		return gpu.NoFormat
	}
	return f.encoding.format
}

// Reader reads levels, and keeps what they share. Any goroutine may use it.
type Reader struct {
	file   *File
	layout layout
	books  func() (*codeBooks, error)
}

// NewReader returns a reader. If the file holds normals with two channels, it adds the third.
func (f *File) NewReader(normals bool) *Reader {
	r := &Reader{file: f, layout: f.layout}
	if normals {
		r.layout = r.layout.forNormals()
	}
	r.books = sync.OnceValues(func() (*codeBooks, error) {
		data, err := f.source(f.global.offset, f.global.size)
		if err != nil {
			return nil, err
		}
		return readCodeBooks(data, len(f.levels))
	})
	return r
}

// Level returns one of the file's levels, tightly packed, as straight RGBA8 or in a
// format that File.Format transcodes to. The caller must not write to it.
func (r *Reader) Level(level int, format gpu.Format) ([]byte, error) {
	f := r.file
	data, err := r.inflate(level)
	if err != nil {
		return nil, fmt.Errorf("level %d: %w", level, err)
	}
	if format.Compressed() {
		if data = texblock.Transcode(data, f.Format(), format); data == nil {
			return nil, fmt.Errorf("it cannot be transcoded to %v", format)
		}
		return data, nil
	}
	width, height := f.levelSize(level)
	data = f.encoding.decode(data, width, height)
	r.layout.apply(data, width)
	return data, nil
}

// canHold refuses a claim that would otherwise be allocated for.
func canHold(scheme uint32, size, inflated int) bool {
	switch scheme {
	case plainScheme:
		return size >= inflated
	case zstdScheme:
		return size >= inflated>>15 // four bytes repeat one for 128 KiB
	case zlibScheme:
		return size >= inflated/1032
	default:
		return size > 0 // one run of BasisLZ may fill any image
	}
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// inflate undoes supercompression.
func (r *Reader) inflate(level int) ([]byte, error) {
	f := r.file
	width, height := f.levelSize(level)
	size := f.encoding.size(width, height)
	data, err := f.source(f.levels[level].offset, f.levels[level].size)
	if err != nil {
		return nil, err
	}
	switch f.scheme {
	case basisLZScheme:
		books, err := r.books()
		if err != nil {
			return nil, err
		}
		return books.inflate(level, data, (width+3)/4, (height+3)/4, f.encoding.format == gpu.ETC1SAlpha)
	case zstdScheme:
		if data, err = inflateZstd(data, size); err != nil {
			return nil, fmt.Errorf("its Zstandard data: %w", err)
		}
	case zlibScheme:
		if data, err = inflateZlib(data, size); err != nil {
			return nil, fmt.Errorf("its zlib data: %w", err)
		}
	}
	if len(data) != size {
		return nil, fmt.Errorf("it has %d bytes, and %d by %d takes %d", len(data), width, height, size)
	}
	return data, nil
}

func inflateZstd(data []byte, size int) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	return decoder.DecodeAll(data, make([]byte, 0, size))
}

func inflateZlib(data []byte, size int) ([]byte, error) {
	in, err := zlib.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	// Reading on to the end checks the sum.
	out := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = out.ReadFrom(io.LimitReader(in, int64(size)+1))
	return out.Bytes(), err
}
