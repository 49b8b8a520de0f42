package gltf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/kiln-render/kiln/internal/bom"
)

const (
	glbHeaderSize   = 12
	chunkHeaderSize = 8
)

var errVersion1 = errors.New("this is glTF 1.0; convert it to glTF 2.0")

// splitContainer returns a file's JSON and, for a GLB that has one, its binary
// chunk. The content decides which kind it is, never the name.
func splitContainer(file blob) (text blob, bin *blob, err error) {
	head, err := file.head()
	if err != nil {
		return blob{}, nil, err
	}
	if !bytes.HasPrefix(head, []byte("glTF")) {
		return file, nil, checkText(bom.Decode(head))
	}
	if len(head) < glbHeaderSize+chunkHeaderSize {
		return blob{}, nil, errors.New("the GLB is cut short in its header")
	}
	switch version := binary.LittleEndian.Uint32(head[4:]); version {
	case 1:
		return blob{}, nil, errVersion1
	case 2:
	default:
		return blob{}, nil, fmt.Errorf("GLB version %d is not supported", version)
	}

	// The header's total length is ignored: the chunks say the same, and writers get it wrong.
	kind, text, err := readChunk(file, glbHeaderSize)
	if err != nil {
		return blob{}, nil, err
	}
	if kind != "JSON" {
		return blob{}, nil, fmt.Errorf("the GLB's first chunk is %q, not JSON", kind)
	}
	next := glbHeaderSize + chunkHeaderSize + text.size
	if file.size-next < chunkHeaderSize {
		return text, nil, nil
	}
	kind, chunk, err := readChunk(file, next)
	if kind != "BIN\x00" {
		return text, nil, nil // the specification has unknown chunks ignored
	}
	return text, &chunk, err
}

func readChunk(file blob, offset int) (kind string, chunk blob, err error) {
	header, err := file.slice(offset, chunkHeaderSize).read()
	if err != nil {
		return "", blob{}, err
	}
	kind, size := string(header[4:]), int(binary.LittleEndian.Uint32(header))
	if left := file.size - offset - chunkHeaderSize; size > left {
		return kind, blob{}, fmt.Errorf("the GLB is cut short: its %q chunk claims %d bytes and %d are there", bytes.TrimRight(header[4:], "\x00"), size, left)
	}
	return kind, file.slice(offset+chunkHeaderSize, size), nil
}

// checkText names what a file is, if its first bytes show that it is not JSON.
func checkText(head []byte) error {
	if len(head) == 0 {
		return errors.New("the file is empty")
	}
	if err := identify(head); err != nil {
		return err
	}
	start := bytes.TrimLeft(head, " \t\r\n\x00")
	if len(start) > 0 && start[0] != '{' {
		return fmt.Errorf("not a glTF or GLB file: it starts with %q", start[:min(len(start), 16)])
	}
	return nil
}

// identify explains the things that people get in place of a file, or returns nil.
func identify(head []byte) error {
	for _, known := range []struct{ prefix, explanation string }{
		{"version https://git-lfs", "this is a Git LFS pointer, not the file itself; run \"git lfs pull\""},
		{"<!doctype html", "this is a web page; download the raw file"},
		{"<html", "this is a web page; download the raw file"},
		{"PK\x03\x04", "this is a zip archive; unpack it first"},
		{"\x1f\x8b\x08", "this is compressed with gzip; unpack it first"},
		{"\xabKTX 11", "this is a KTX 1 image; convert it to KTX2"},
	} {
		start := bytes.TrimLeft(head, " \t\r\n")
		if len(start) >= len(known.prefix) && bytes.EqualFold(start[:len(known.prefix)], []byte(known.prefix)) {
			return errors.New(known.explanation)
		}
	}
	return nil
}
