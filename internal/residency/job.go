package residency

import (
	"errors"
	"fmt"
	"image/color"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/mipmap"
	"github.com/kiln-render/kiln/internal/schedule"
)

const (
	// lookUp is the level of a job that only asks the disk cache for the small levels.
	lookUp = -1
	// decoderBytes is what a texel takes in a decoder's image and its buffers.
	decoderBytes = 5
	// tinyTexels is the size up to which a decode needs no core of its own.
	tinyTexels = 128 * 256
	// giantBytes is a decode whose remains would double the peak if they were left.
	giantBytes = 384 << 20
	// placeholderSide keeps the shape that PSOs were built for, and not the size,
	// which a broken file may only claim.
	placeholderSide = 8
)

// job brings a texture to a level. It yields the small levels too.
type job struct {
	load    schedule.Load
	texture *texture
	level   int
	// reserved is its part of the budget: 0 if it is for the small levels alone.
	reserved int64
	// claimed is set by whichever comes first, the decoder or withdraw.
	claimed atomic.Bool
	// offThread says that the decoder hands the levels to the uploader.
	offThread bool
	// first says that the texture has no small levels yet, and again that its finer ones have been read before.
	first, again bool

	// The decoder's results.
	chain       *chain
	record      record
	small, fine [][]byte
	broken      bool
	refusal     error
	filling
}

func (s *Set) startJob(t *texture, level int) {
	j := &job{texture: t, level: level, chain: t.chain, record: t.record, first: t.small == nil, again: t.refined}
	j.load = schedule.Load{Decode: j.lookUp, Upload: j.upload, Light: true}
	if level != lookUp {
		texels := t.source.Width * t.source.Height
		j.load.Decode, j.load.Light, j.load.Memory = j.decode, texels <= tinyTexels, decoderBytes*texels+int(t.bytes(level))
		if level < t.firstSmall {
			j.reserved = t.bytes(level)
			j.offThread = j.reserved > uploadChunk && s.uploader.start()
		}
		if whole := t.descs[0]; t.small == nil && (whole.Width != t.source.Width || whole.Height != t.source.Height) {
			s.log.Warn("texture is over the device's limit, and is scaled down", "texture", t.source.Name,
				"from", fmt.Sprintf("%dx%d", t.source.Width, t.source.Height), "to", fmt.Sprintf("%dx%d", whole.Width, whole.Height))
		}
	}
	t.job, s.jobs[j] = j, struct{}{}
	s.used += j.reserved
	s.scheduler.Load(&j.load, t.rank())
}

// outdated reports that the plan has changed since the job was queued.
func (j *job) outdated() bool {
	t := j.texture
	if j.reserved == 0 {
		return t.users == 0 || j.level != lookUp && t.inView() && t.grant < t.firstSmall
	}
	return j.level != t.grant
}

// withdraw cancels a job unless its decoder has started.
func (j *job) withdraw() {
	if j.claimed.CompareAndSwap(false, true) {
		j.abandon()
	}
}

// abandon is for a job whose decoder can make nothing more on the device.
func (j *job) abandon() {
	j.texture.set.scheduler.Cancel(&j.load)
	j.end()
}

func (j *job) end() {
	t := j.texture
	if j.made != nil {
		j.made.Release()
	}
	t.set.used -= j.reserved
	t.job = nil
	delete(t.set.jobs, j)
}

func (j *job) lookUp() {
	if j.claimed.CompareAndSwap(false, true) {
		j.record, j.small = j.texture.set.archive.get(j.texture.source, j.chain)
	}
}

// decode runs on another goroutine, and reads only what never changes of the texture.
func (j *job) decode() {
	if !j.claimed.CompareAndSwap(false, true) {
		return
	}
	if j.load.Memory > giantBytes {
		runtime.GC()
	}
	s, source := j.texture.set, j.texture.source
	if err := j.buildLevels(); err != nil {
		failure, reported := errors.AsType[*hlms.Undecodable](err)
		if !reported {
			s.log.Warn("texture cannot be decoded, and a placeholder is drawn", "texture", source.Name, "cause", err)
			failure = &hlms.Undecodable{Color: color.NRGBA{255, 255, 255, 255}}
		}
		j.chain = newChain(mipmap.Fit(j.chain.descs[0], placeholderSide), j.chain.alpha)
		j.broken, j.small, j.fine = true, j.chain.build(failure.Placeholder(), 0), nil
		return
	}
	if j.fine != nil && j.offThread && s.uploader.run(func(u gpu.Uploader) { j.made, j.refusal = u.NewTexture(j.chain.descs[j.level], j.fine) }) {
		j.fine = nil
	}
}

func (j *job) buildLevels() (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	source := j.texture.source
	img, err := source.Decode()
	if err != nil {
		return err
	}
	if img == nil || img.Bounds().Empty() {
		return errors.New("the image is empty")
	}
	level := j.level
	if _, stored := img.(*mipmap.Stored); stored && j.first {
		level = j.chain.firstSmall // they can be read alone, so the finer ones are left to the next job
	}
	levels := j.chain.build(img, level)
	j.small = slices.Clone(j.chain.reduce(levels, level, j.chain.firstSmall)) // or it would keep the finer ones alive
	if j.broken = j.again && mipmap.Damaged(img); level < j.chain.firstSmall && !j.broken {
		j.fine = levels
	}
	if !mipmap.Damaged(img) { // or the next run would give no warning
		j.texture.set.archive.put(source, j.record, j.small)
	}
	return nil
}

// upload is one step on the render thread.
func (j *job) upload() (done bool, err error) {
	t, s := j.texture, j.texture.set
	if t.freed || t.from != nil {
		j.end()
		t.rejoin()
		return true, s.pursueWaiting()
	}
	if j.small != nil || j.level == lookUp {
		j.deliverSmall()
		if j.fine != nil && j.reserved > uploadChunk {
			_ = t.showSmall() // the next step meets the same refusal, and answers it
			return false, nil
		}
	}
	// What a lowered budget has no room for is dropped, as is a shrinking that is no longer called for.
	useful := (j.level >= t.grant || s.spare() >= 0) && (j.level < t.level || j.level <= t.grant)
	if useful && j.fine != nil {
		if done, j.refusal = j.write(); !done {
			return false, nil
		}
	}
	if useful && j.made != nil {
		t.replace(j.made, j.level)
		j.made = nil
	}
	j.end()
	if j.refusal != nil {
		return true, s.retreat(t, j.reserved, j.refusal)
	}
	t.rejoin()
	s.keepToBudget()
	return true, s.pursueWaiting()
}

func (j *job) deliverSmall() {
	t := j.texture
	small := j.small
	t.record, j.small = j.record, nil
	switch {
	case small == nil:
		return
	case j.broken && t.small != nil: // what was read before is better than a placeholder
		t.finest = min(t.level, t.firstSmall)
		t.grant, t.enough = max(t.grant, t.finest), max(t.enough, t.finest)
		return
	case j.broken:
		t.setChain(j.chain)
	}
	if t.set.crowded && !t.inView() && j.reserved == 0 {
		t.grant = max(t.grant, t.firstSmall) // as grantRest would have it
	}
	t.small, t.average = small, mipmap.Average(small[len(small)-1], t.descs[0].Format)
}

// write takes one step of an upload on the render thread.
func (j *job) write() (done bool, err error) {
	if j.made == nil {
		if j.made, err = j.texture.create(j.level); err != nil {
			return true, err
		}
	}
	return j.step(j.chain.descs[j.level], j.fine), nil
}
