package kiln_test

import (
	"math/rand/v2"
	"strings"
	"sync/atomic"

	"github.com/kiln-render/kiln/gpu"
)

// brokenLine is in the shaders that the soak means to fail.
const brokenLine = "#error soak\n"

// brokenLineValidator has the null back end refuse what a driver would.
type brokenLineValidator struct{}

func (brokenLineValidator) Validate(stage gpu.Stage, source string) error {
	if strings.Contains(source, brokenLine) {
		return &gpu.CompileError{Stage: stage, Message: "soak"}
	}
	return nil
}

type fullDevice interface {
	gpu.Device
	gpu.Computer
	gpu.Streamer
	gpu.Profiler
}

// flakyDevice refuses allocations at random, and can be lost. Unlike a spy, it keeps the optional interfaces.
type flakyDevice struct {
	fullDevice
	// refusals is the percentage of allocations that fail.
	refusals atomic.Int32
	// lostIn counts down the calls that can fail, if it is above 0, until the device is lost.
	lostIn atomic.Int32
	lost   atomic.Bool
}

func (d *flakyDevice) loss() error {
	if d.lostIn.Load() > 0 && d.lostIn.Add(-1) == 0 {
		d.lost.Store(true)
	}
	if d.lost.Load() {
		return gpu.ErrDeviceLost
	}
	return nil
}

func (d *flakyDevice) refusal() error {
	if err := d.loss(); err != nil || rand.Int32N(100) >= d.refusals.Load() {
		return err
	}
	return gpu.ErrOutOfMemory
}

func unless[T any](err error, create func() (T, error)) (made T, _ error) {
	if err != nil {
		return made, err
	}
	return create()
}

func (d *flakyDevice) Begin() error {
	if err := d.loss(); err != nil {
		return err
	}
	return d.fullDevice.Begin()
}

func (d *flakyDevice) End() error {
	if err := d.fullDevice.End(); err != nil {
		return err
	}
	return d.loss()
}

func (d *flakyDevice) NewBuffer(kind gpu.BufferKind, size int) (gpu.Buffer, error) {
	return unless(d.refusal(), func() (gpu.Buffer, error) { return d.fullDevice.NewBuffer(kind, size) })
}

func (d *flakyDevice) NewTexture(desc gpu.TextureDesc) (gpu.Texture, error) {
	return unless(d.refusal(), func() (gpu.Texture, error) { return d.fullDevice.NewTexture(desc) })
}

func (d *flakyDevice) NewUploader() (gpu.Uploader, error) {
	inner, err := d.fullDevice.NewUploader()
	return flakyUploader{inner, d}, err
}

type flakyUploader struct {
	gpu.Uploader
	device *flakyDevice
}

func (u flakyUploader) NewBuffer(kind gpu.BufferKind, data []byte) (gpu.Buffer, error) {
	return unless(u.device.refusal(), func() (gpu.Buffer, error) { return u.Uploader.NewBuffer(kind, data) })
}

func (u flakyUploader) NewTexture(desc gpu.TextureDesc, levels [][]byte) (gpu.Texture, error) {
	return unless(u.device.refusal(), func() (gpu.Texture, error) { return u.Uploader.NewTexture(desc, levels) })
}
