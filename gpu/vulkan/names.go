package vulkan

// #include "vk.h"
import "C"

import (
	"unsafe"

	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// name names an object for debuggers. Any thread that has the object to itself may call it.
func (d *logical) name(kind C.VkObjectType, handle C.uint64_t, name string) {
	if d.adapter.watched && name != "" {
		var p pins
		defer p.Unpin()
		C.SetObjectName(d.api, kind, handle, p.text(name))
	}
}

func (q *queue) NameBuffer(given hal.Buffer, name string) {
	b := given.(*buffer)
	b.name = name
	for _, s := range append(b.spares, b.store) {
		q.name(C.VK_OBJECT_TYPE_BUFFER, s.handle, name)
	}
}

func (q *queue) NameTexture(t hal.Texture, name string) {
	q.name(C.VK_OBJECT_TYPE_IMAGE, t.(*texture).image, name)
}

// beginLabel groups the commands up to endLabel.
func (q *queue) beginLabel(name string) {
	if q.labelled = q.adapter.watched && name != ""; q.labelled {
		q.text = append(append(q.text[:0], name...), 0)
		C.CmdBeginLabel(q.api, q.cmd, (*C.char)(unsafe.Pointer(&q.text[0])))
	}
}

func (q *queue) endLabel() {
	if q.labelled {
		C.CmdEndLabel(q.api, q.cmd)
	}
}
