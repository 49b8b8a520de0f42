package pso

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

// request has the vertex text "vs VERTEX" and the pixel text "ps PIXEL".
func request(vertex, pixel string) *Request {
	return &Request{Hlms: "Test", Pieces: []Piece{{"ps", pixel}, {"vs", vertex}}}
}

func named(name string) *Request { return request(name, name) }

// script counts the steps that the fakes take, and runs a test's hook in each.
// A step is named as in "generate a", "compile vs a", "link ps a" or "prime ps a".
type script struct {
	mu    sync.Mutex
	steps []string
	hooks map[string]func() error
}

func (s *script) do(step string) error {
	s.mu.Lock()
	s.steps = append(s.steps, step)
	hook := s.hooks[step]
	s.mu.Unlock()
	if hook == nil {
		return nil
	}
	return hook()
}

func (s *script) on(step string, hook func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hooks == nil {
		s.hooks = map[string]func() error{}
	}
	s.hooks[step] = hook
}

// block holds a step until the result is called, and then takes the hook's course, if any.
func (s *script) block(step string, then ...func() error) (unblock func()) {
	open := make(chan struct{})
	s.on(step, func() error {
		if <-open; len(then) > 0 {
			return then[0]()
		}
		return nil
	})
	return sync.OnceFunc(func() { close(open) })
}

// taken lists what follows verb in the steps so far.
func (s *script) taken(verb string) (objects []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, step := range s.steps {
		if object, ok := strings.CutPrefix(step, verb+" "); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// generator's edits stand for changed templates: they replace whole pixel texts.
type generator struct {
	*script
	edits map[string]string
}

func (generator) Attach(int) {}

func (g generator) Fingerprint(r *Request) (Key, error) {
	if r.Hlms != "Test" {
		return Key{}, ErrUnavailable
	}
	return hashString(fmt.Sprint(g.edits)), nil
}

func (g generator) Generate(_ int, r *Request) ([2]string, error) {
	pixel := r.Pieces[0].Text
	err := g.do("generate " + pixel)
	if edited, ok := g.edits[pixel]; ok {
		pixel = edited
	}
	return [2]string{"vs " + r.Pieces[1].Text, "ps " + pixel}, err
}

func (generator) Locate(_ int, _ *Request, stage gpu.Stage, line int) string {
	return fmt.Sprintf("%s.glsl:%d:1", stage, line)
}

// device is a null device whose compiler has code and binaries, and rejects the
// text "broken". Code and binaries that are "rotten" fail at once, and "subtle"
// ones only when they are drawn with.
type device struct {
	gpu.Device
	*script
	caps gpu.Caps
}

func (d *device) Caps() *gpu.Caps              { return &d.caps }
func (d *device) SerialCompiler() gpu.Compiler { return compiler{d.Device.SerialCompiler(), d} }

func (d *device) NewCompiler() (gpu.Compiler, error) {
	if err := d.do("new compiler"); err != nil {
		return nil, err
	}
	inner, err := d.Device.NewCompiler()
	return compiler{inner, d}, err
}

type compiler struct {
	gpu.Compiler
	*device
}

// object is a program or a pipeline.
type object struct {
	gpu.Program
	pixel string
	sound bool
}

func (c compiler) Attach() error { return errors.Join(c.do("attach compiler"), c.Compiler.Attach()) }

func (c compiler) Detach() {
	_ = c.do("detach compiler")
	c.Compiler.Detach()
}

func (c compiler) Compile(stage gpu.Stage, text string) ([]byte, error) {
	if strings.Contains(text, "broken") {
		return nil, &gpu.CompileError{Stage: stage, Line: 7, Message: "syntax error"}
	}
	return []byte(text), c.do("compile " + text)
}

func (c compiler) Link(desc *gpu.ProgramDesc) (gpu.Program, []byte, error) {
	pixel, code := desc.Shaders[1].Source, string(desc.Shaders[0].Code)+string(desc.Shaders[1].Code)
	if err := c.do("link " + pixel); err != nil {
		return nil, nil, err
	}
	if strings.Contains(code, "rotten") {
		return nil, nil, errors.New("invalid code")
	}
	var binary []byte
	if c.caps.ProgramBinaries {
		binary = desc.Shaders[1].Code
	}
	program, _, err := c.Compiler.Link(desc)
	return object{program, pixel, !strings.Contains(code, "subtle")}, binary, err
}

func (c compiler) Restore(binary []byte, _ []string) (gpu.Program, error) {
	if _ = c.do("restore " + string(binary)); string(binary) == "rotten" {
		return nil, gpu.ErrStaleBinary
	}
	program, _, err := c.Compiler.Link(&gpu.ProgramDesc{})
	return object{program, string(binary), string(binary) != "subtle"}, err
}

func (c compiler) NewPipeline(program gpu.Program, state *gpu.PipelineState) (gpu.Pipeline, error) {
	made, err := c.Compiler.NewPipeline(program.(object).Program, state)
	return object{made, program.(object).pixel, program.(object).sound}, err
}

func (c compiler) Prime(pipeline gpu.Pipeline) error {
	if !pipeline.(object).sound {
		return errors.New("invalid pipeline")
	}
	return c.do("prime " + pipeline.(object).pixel)
}

// GrownBinary has a binary for the program whose step fails.
func (c compiler) GrownBinary(program gpu.Program) []byte {
	if grown := c.do("grow " + program.(object).pixel); grown != nil {
		return []byte(grown.Error())
	}
	return nil
}

// pixelText returns the text that a handle draws with, or "".
func pixelText(h *Handle) string {
	pipeline, _ := h.Pipeline().(object)
	return pipeline.pixel
}

type record struct {
	layer Layer
	key   Key
}

// store keeps the first Put of a key, as a disk cache does.
type store struct {
	mu      sync.Mutex
	records map[record]string
}

func newStore() *store { return &store{records: map[record]string{}} }

func (s *store) Get(layer Layer, key Key) ([]byte, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, ok := s.records[record{layer, key}]
	return []byte(data), ok
}

func (s *store) Put(layer Layer, key Key, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.records[record{layer, key}]; !ok {
		s.records[record{layer, key}] = string(data)
	}
}

func (s *store) Drop(layer Layer, key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.records, record{layer, key})
}

func (s *store) layer(layer Layer) map[record]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	records := maps.Clone(s.records)
	maps.DeleteFunc(records, func(r record, _ string) bool { return r.layer != layer })
	return records
}

// rig is a pool on the fakes.
type rig struct {
	*Pool
	*script
	t      *testing.T
	device *device
	edits  map[string]string
}

func newRig(t *testing.T) *rig {
	r := &rig{script: new(script), t: t}
	caps := gpu.Caps{Fingerprint: "driver 1", CompilerFingerprint: "glslang 1", ProgramBinaries: true}
	r.device = &device{null.Open(null.Options{}), r.script, caps}
	return r
}

func (r *rig) start(options Options) (err error) {
	r.Pool, err = New(r.device, r.edited(r.edits), options)
	return err
}

func (r *rig) edited(edits map[string]string) Generator { return generator{r.script, edits} }

// leaks describes what a closed pool still holds, or returns "".
func (r *rig) leaks() string {
	b := r.builder
	entries := len(b.sources.entries) + len(b.stages.entries) + len(b.programs.entries) + len(b.pipelines.entries)
	if resident, stats := r.device.Resident(), r.Stats(); resident != (gpu.Resident{}) || entries+stats.Pending+stats.Resident != 0 {
		return fmt.Sprintf("after Close, the device has %+v, the levels %d entries and the pool %+v", resident, entries, stats)
	}
	return ""
}

// inBubble runs a test on a fake clock, where synctest.Wait returns once every
// worker is blocked, and a lost wake-up or a leaked goroutine fails at once.
func inBubble(t *testing.T, options Options, test func(*testing.T, *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		if err := r.start(options); err != nil {
			t.Fatal(err)
		}
		test(t, r)
		if err := r.Close(); err != nil {
			t.Errorf("Close: %v", err)
		}
		if leaks := r.leaks(); leaks != "" {
			t.Error(leaks)
		}
	})
}

func (r *rig) wait(handles ...*Handle) {
	r.t.Helper()
	if err := r.Wait(context.Background(), handles...); err != nil {
		r.t.Fatal(err)
	}
}

// build returns the handle of a request once it is ready or has failed.
func (r *rig) build(request *Request) *Handle {
	r.t.Helper()
	h := r.Request(request, Urgent)
	r.wait(h)
	return h
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func (r *rig) took(verb, want string) {
	r.t.Helper()
	equal(r.t, verb, strings.Join(r.taken(verb), ", "), want)
}

func failsWith(t *testing.T, h *Handle, want error) {
	t.Helper()
	if !errors.Is(h.Err(), want) || h.Pending() || h.Pipeline() != nil {
		t.Errorf("got error %v, pending %t; want the failure %v", h.Err(), h.Pending(), want)
	}
}
