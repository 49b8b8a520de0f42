package opengl

import "github.com/kiln-render/kiln/gpu/internal/hal"

// To write a texture, llvmpipe looks for it in the lists of every context, which
// their draws extend with no lock. So the render thread's calls that do so take
// turns with other threads' writes. The lock is never held from one call to the next.

func (b *backend) shield() {
	if b.workarounds&shieldDraws != 0 {
		b.drawing.Lock()
	}
}

func (b *backend) unshield() {
	if b.workarounds&shieldDraws != 0 {
		b.drawing.Unlock()
	}
}

func (b *backend) BeginPass(pass *hal.Pass) {
	b.shield()
	defer b.unshield()
	b.queue.BeginPass(pass)
}

func (b *backend) Draw(instances hal.Buffer, first, count int) {
	b.shield()
	defer b.unshield()
	b.queue.Draw(instances, first, count)
}

func (b *backend) Copy(dst, src hal.Level) {
	b.shield()
	defer b.unshield()
	b.queue.Copy(dst, src)
}
