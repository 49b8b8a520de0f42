// Package ktx2 reads 2D textures from KTX 2.0 files, a level at a time.
package ktx2

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

// Magic starts every file.
const Magic = "\xabKTX 20\xbb\r\n\x1a\n"

// Source returns a part of a file, which lies within it and is not written to.
type Source func(offset, size int) ([]byte, error)

// File is a file whose header has been checked. Any goroutine may use it.
type File struct {
	Width, Height int
	// SRGB and Linear are the transfer function that the file declares, if it is one of them.
	SRGB, Linear bool

	source   Source
	scheme   uint32
	levels   []extent
	global   extent
	encoding encoding
	layout   layout
}

// extent is a part of the file.
type extent struct{ offset, size int }

type header struct {
	Magic                            [len(Magic)]byte
	VkFormat, TypeSize               uint32
	Width, Height, Depth             uint32
	Layers, Faces, Levels, Scheme    uint32
	DescriptorOffset, DescriptorSize uint32
	KeysOffset, KeysSize             uint32
	GlobalOffset, GlobalSize         uint64
}

type levelIndex struct{ Offset, Size, InflatedSize uint64 }

const (
	headerSize, levelIndexSize = 80, 24
	// maxSide keeps sizes from overflowing. Callers have limits of their own.
	maxSide = 1 << 24
)

// The supercompression schemes.
const (
	plainScheme = iota
	basisLZScheme
	zstdScheme
	zlibScheme
)

// bounded is a Source that checks what a file claims of itself.
type bounded struct {
	source Source
	size   uint64
}

func (b bounded) locate(what string, offset, size uint64) (extent, error) {
	if size > 0 && (offset > b.size || size > b.size-offset) {
		return extent{}, fmt.Errorf("the file is cut short: %s takes %d bytes from byte %d, and there are %d in all", what, size, offset, b.size)
	}
	return extent{int(min(offset, b.size)), int(size)}, nil
}

func (b bounded) read(what string, offset, size uint64) ([]byte, error) {
	at, err := b.locate(what, offset, size)
	if err != nil {
		return nil, err
	}
	return b.source(at.offset, at.size)
}

// Open reads and checks all of a file but its texels and code books.
func Open(source Source, size int) (*File, error) {
	in := bounded{source, uint64(size)}
	data, err := in.read("the header", 0, headerSize)
	if err != nil {
		return nil, err
	}
	var h header
	if _, err := binary.Decode(data, binary.LittleEndian, &h); err != nil {
		return nil, err
	}
	if err := h.check(); err != nil {
		return nil, err
	}
	f := &File{Width: int(h.Width), Height: max(int(h.Height), 1), source: source, scheme: h.Scheme}

	if data, err = in.read("the format descriptor", uint64(h.DescriptorOffset), uint64(h.DescriptorSize)); err != nil {
		return nil, err
	}
	if err := f.describe(h.VkFormat, data); err != nil {
		return nil, err
	}
	if data, err = in.read("the metadata", uint64(h.KeysOffset), uint64(h.KeysSize)); err != nil {
		return nil, err
	}
	if err := f.readKeys(data); err != nil {
		return nil, err
	}
	if f.global, err = in.locate("the global data", h.GlobalOffset, h.GlobalSize); err != nil {
		return nil, err
	}
	if err := f.readIndex(in, max(h.Levels, 1)); err != nil {
		return nil, err
	}
	return f, nil
}

func (h *header) check() error {
	side := max(h.Width, h.Height)
	switch {
	case string(h.Magic[:]) != Magic:
		return errors.New("not a KTX2 file")
	case h.Faces == 6:
		return errors.New("a cube map is not supported, only a 2D texture")
	case h.Faces > 1:
		return fmt.Errorf("it claims %d faces", h.Faces)
	case h.Layers > 1:
		return fmt.Errorf("an array or video of %d layers is not supported, only a 2D texture", h.Layers)
	case h.Depth > 1:
		return errors.New("a 3D texture is not supported, only a 2D one")
	case h.Width == 0 || side > maxSide:
		return fmt.Errorf("it claims to be %d by %d", h.Width, h.Height)
	case h.Levels > uint32(bits.Len32(side)):
		return fmt.Errorf("it claims %d levels, and %d by %d has room for %d", h.Levels, h.Width, h.Height, bits.Len32(side))
	case h.Scheme > zlibScheme:
		return fmt.Errorf("supercompression scheme %#x is not supported, only BasisLZ, Zstandard and zlib", h.Scheme)
	}
	return nil
}

func (f *File) readIndex(in bounded, count uint32) error {
	data, err := in.read("the level index", headerSize, levelIndexSize*uint64(count))
	if err != nil {
		return err
	}
	index := make([]levelIndex, count)
	if _, err := binary.Decode(data, binary.LittleEndian, index); err != nil {
		return err
	}
	for level, entry := range index {
		at, err := in.locate(fmt.Sprint("level ", level), entry.Offset, entry.Size)
		if err != nil {
			return err
		}
		if need := f.encoding.size(f.levelSize(level)); !canHold(f.scheme, at.size, need) {
			return fmt.Errorf("level %d has %d bytes, which cannot hold its %d", level, at.size, need)
		}
		f.levels = append(f.levels, at)
	}
	return nil
}

// readKeys skips the keys that do not change the picture.
func (f *File) readKeys(data []byte) error {
	for len(data) >= 4 {
		size := uint64(binary.LittleEndian.Uint32(data))
		if data = data[4:]; size > uint64(len(data)) {
			return errors.New("a key of the metadata runs past its end")
		}
		key, value, _ := bytes.Cut(data[:size], []byte{0})
		value, _, _ = bytes.Cut(value, []byte{0})
		var err error
		switch string(key) {
		case "KTXorientation":
			err = f.layout.orient(string(value))
		case "KTXswizzle":
			err = f.layout.swizzle(string(value))
		}
		if err != nil {
			return err
		}
		data = data[min((size+3)&^3, uint64(len(data))):]
	}
	return nil
}

// Levels returns how many levels the file holds, which may be fewer than a full chain.
func (f *File) Levels() int { return len(f.levels) }

func (f *File) levelSize(level int) (width, height int) {
	return max(f.Width>>level, 1), max(f.Height>>level, 1)
}
