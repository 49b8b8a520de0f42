package gltf

import (
	"errors"
	"fmt"
	"sync"

	"github.com/kiln-render/kiln/scene/gltf/internal/meshopt"
)

// buffer is a glTF buffer, or why it cannot be read. That is a fault only once
// something needs it: a meshopt fallback buffer need not exist.
type buffer struct {
	blob
	err error
}

// openBuffers finds every buffer, reads none, and lets their sizes into the budget.
func (l *loader) openBuffers(bin *blob) {
	l.buffers = make([]buffer, len(l.doc.Buffers))
	counted := map[*file]bool{}
	for i, desc := range l.doc.Buffers {
		b := &l.buffers[i]
		switch path := item("buffers", i); {
		case desc.URI != "":
			b.blob, b.err = l.folder.open(desc.URI)
			b.err = locate(path+".uri", b.err)
			if b.err == nil && !isDataURI(desc.URI) && (b.file == nil || !counted[b.file]) {
				counted[b.file] = true
				l.budget.fileBytes += b.size
			}
			l.doc.Buffers[i].URI = "" // frees the text of a data URI
		case i == 0 && bin != nil:
			b.blob = *bin
		default:
			b.err = errorAt(path, "has no uri, and is not a GLB's binary chunk")
		}
		if b.err == nil {
			b.err = locate(item("buffers", i), checkLength(b.blob, int(desc.ByteLength)))
		}
	}
}

func checkLength(b blob, want int) error {
	// An LFS pointer is about 130 bytes, which is longer than some buffers.
	if b.size < want || b.size != want && b.size < 1024 {
		head, err := b.head()
		if err := errors.Join(err, identify(head)); err != nil {
			return err
		}
	}
	if b.size < want {
		return fmt.Errorf("is cut short: byteLength is %d, and there are %d bytes", want, b.size)
	}
	return nil
}

// locateBytes returns a part of a buffer.
func (l *loader) locateBytes(index, offset, length integer) (blob, error) {
	b := l.buffers[int(index)]
	if b.err != nil {
		return blob{}, b.err
	}
	if end := int(offset + length); end > b.size {
		return blob{}, fmt.Errorf("ends at byte %d of buffers[%d], which has %d", end, int(index), b.size)
	}
	return b.slice(int(offset), int(length)), nil
}

// view is a buffer view. It is read when first needed, and dropped when the last
// mesh that holds it is done, so raw and converted geometry are not both in memory in full.
type view struct {
	path         string
	source       blob
	packing      *meshopt.Format // nil if not compressed
	size, stride int

	mu      sync.Mutex
	data    []byte
	holders int
}

func (l *loader) view(index integer) (*view, error) {
	return l.views.get(int(index), func() (v *view, err error) {
		desc := &l.doc.BufferViews[int(index)]
		v = &view{path: item("bufferViews", int(index)), size: int(desc.ByteLength), stride: int(desc.ByteStride)}
		if m, field := desc.meshopt(); m != nil {
			v.path += field
			v.packing = &meshopt.Format{Mode: m.Mode, Filter: m.Filter, Count: int(m.Count), Stride: int(m.ByteStride)}
			v.size = v.packing.Count * v.packing.Stride
			if v.source, err = l.locateBytes(*m.Buffer, m.ByteOffset, m.ByteLength); err == nil {
				err = v.packing.Check(v.source.size)
			}
		} else {
			v.source, err = l.locateBytes(*desc.Buffer, desc.ByteOffset, desc.ByteLength)
		}
		if err == nil {
			err = l.budget.spend(v.size)
		}
		return v, locate(v.path, err)
	})
}

// bytes may be called on any goroutine. The caller must not change them.
func (v *view) bytes() ([]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.data != nil {
		return v.data, nil
	}
	data, err := v.source.read()
	if err == nil && v.packing != nil {
		data, err = meshopt.Decode(data, *v.packing)
	}
	if err != nil {
		return nil, locate(v.path, err)
	}
	v.data = data
	return data, nil
}

// hold adds to the number of meshes that have yet to read the view.
func (v *view) hold(change int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.holders += change; v.holders == 0 {
		v.data = nil
	}
}
