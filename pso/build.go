package pso

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/kiln-render/kiln/gpu"
)

// Generator turns requests into shader text. Every method but Fingerprint runs
// on the thread that owns tid.
type Generator interface {
	// Attach tells the generator that the calling thread owns tid from now on.
	Attach(tid int)
	// Fingerprint hashes all but the request that decides its text. It fails
	// with ErrUnavailable if the request needs something that is not registered.
	// Any goroutine may call it.
	Fingerprint(r *Request) (Key, error)
	// Generate returns the text of each gpu.Stage.
	Generate(tid int, r *Request) ([2]string, error)
	// Locate names the file and line that a line of that text came from.
	Locate(tid int, r *Request, stage gpu.Stage, line int) string
}

// ErrUnavailable reports a request that needs an Hlms type or a listener which
// this program has not registered.
var ErrUnavailable = errors.New("not registered")

// ShaderError is a compile error, traced back to its template.
type ShaderError struct {
	// Place is file:line:column.
	Place string
	Cause *gpu.CompileError
}

func (e *ShaderError) Error() string {
	return fmt.Sprintf("%s: %s (line %d of the generated %s shader)", e.Place, e.Cause.Message, e.Cause.Line, e.Cause.Stage)
}

// Unwrap returns the compiler's error.
func (e *ShaderError) Unwrap() error { return e.Cause }

type source struct {
	text   [2]string
	hashes [2]Key
}

type program struct {
	gpu.Program
	restored bool
	stages   [2]*shared[[]byte]
}

type pipeline struct {
	gpu.Pipeline
	program *shared[program]
	// drawn records that the render thread has drawn with it, and is that thread's.
	drawn bool
}

// builder is the one build function, with what its jobs share.
type builder struct {
	caps    *gpu.Caps
	store   Store
	observe func(Event)

	sources   level[source]
	stages    level[[]byte]
	programs  level[program]
	pipelines level[pipeline]

	expanded, stagesCompiled atomic.Int64
}

func newBuilder(caps *gpu.Caps, store Store, observe func(Event)) *builder {
	if store == nil {
		store = noStore{}
	}
	if observe == nil {
		observe = func(Event) {}
	}
	b := &builder{caps: caps, store: store, observe: observe}
	b.programs.free = func(p program) {
		p.Release()
		b.releaseStages(p.stages)
	}
	b.pipelines.free = func(p pipeline) {
		p.Release()
		b.programs.release(p.program)
	}
	return b
}

func (b *builder) releaseStages(stages [2]*shared[[]byte]) {
	for _, stage := range stages {
		b.stages.release(stage)
	}
}

// discard lets go of what an outcome holds. It accepts nil.
func (b *builder) discard(o *outcome) {
	if o != nil {
		b.pipelines.release(o.pipeline)
		b.sources.release(o.source)
	}
}

// job is one request being built on one thread.
type job struct {
	*builder
	tid       int
	compiler  gpu.Compiler
	generator Generator
	key       Key
	request   *Request
}

func (j *job) run() *outcome {
	o := new(outcome)
	err := guard(func() (err error) {
		if o.source, err = j.acquireSource(); err != nil {
			return err
		}
		j.observe(Event{Phase: Generated, Tid: j.tid, Key: j.key, Request: j.request, Source: o.source.value.text})
		o.pipeline, err = j.acquirePipeline(&o.source.value)
		return j.locate(err)
	})
	if err != nil {
		j.discard(o)
		return &outcome{err: err}
	}
	// Saved last, so that a cache never lists a request that fails or crashes.
	j.store.Put(RequestLayer, j.key, j.request.Encode())
	return o
}

func (j *job) locate(err error) error {
	var cause *gpu.CompileError
	if errors.As(err, &cause) {
		return &ShaderError{Place: j.generator.Locate(j.tid, j.request, cause.Stage, cause.Line), Cause: cause}
	}
	return err
}

// phase reports the time from now until its result is called.
func (j *job) phase(phase Phase) (end func()) {
	start := time.Now()
	return func() {
		j.observe(Event{Phase: phase, Tid: j.tid, Key: j.key, Request: j.request, Start: start, End: time.Now()})
	}
}

func (j *job) acquireSource() (*shared[source], error) {
	fingerprint, err := j.generator.Fingerprint(j.request)
	if err != nil {
		return nil, err
	}
	key := hash(j.request.appendShaderInputs(fingerprint[:]))
	return j.sources.acquire(key, func() (source, error) {
		text, err := j.loadOrGenerate(key)
		return source{text, [2]Key{hash([]byte(text[0])), hash([]byte(text[1]))}}, err
	})
}

func (j *job) loadOrGenerate(key Key) ([2]string, error) {
	if data, ok := j.store.Get(SourceLayer, key); ok {
		d := decoder{rest: data}
		if text := [2]string{d.string(), d.string()}; !d.failed {
			return text, nil
		}
		j.store.Drop(SourceLayer, key)
	}
	defer j.phase(Generate)()
	j.expanded.Add(1)
	text, err := j.generator.Generate(j.tid, j.request)
	if err == nil {
		j.store.Put(SourceLayer, key, appendString(appendString(nil, text[0]), text[1]))
	}
	return text, err
}

func (j *job) acquirePipeline(src *source) (*shared[pipeline], error) {
	state := &j.request.State
	samplers := make([]string, len(state.Textures))
	for i, slot := range state.Textures {
		samplers[i] = slot.Name
	}
	identity := appendString(nil, j.caps.Fingerprint)
	identity = append(append(identity, src.hashes[0][:]...), src.hashes[1][:]...)
	programKey := hash(appendStrings(identity, samplers))

	return j.pipelines.acquire(hash(appendState(programKey[:], state)), func() (pipeline, error) {
		linked, err := j.programs.acquire(programKey, func() (program, error) {
			return j.restoreOrLink(programKey, src, samplers)
		})
		if err != nil {
			return pipeline{}, err
		}
		primed, err := j.prime(linked.value.Program)
		if err != nil {
			j.programs.release(linked)
		}
		return pipeline{Pipeline: primed, program: linked}, err
	})
}

func (j *job) prime(linked gpu.Program) (gpu.Pipeline, error) {
	defer j.phase(Prime)()
	made, err := j.compiler.NewPipeline(linked, &j.request.State)
	if err != nil {
		return nil, err
	}
	if err := j.compiler.Prime(made); err != nil {
		made.Release()
		return nil, err
	}
	return made, nil
}

func (j *job) restoreOrLink(key Key, src *source, samplers []string) (p program, err error) {
	if restored := j.restore(key, samplers); restored != nil {
		return program{Program: restored, restored: true}, nil
	}
	defer func() {
		if err != nil {
			j.releaseStages(p.stages)
		}
	}()
	desc := gpu.ProgramDesc{Samplers: samplers}
	for stage := range desc.Shaders {
		if p.stages[stage], err = j.acquireStage(gpu.Stage(stage), src); err != nil {
			return p, err
		}
		desc.Shaders[stage] = gpu.Shader{Source: src.text[stage], Code: p.stages[stage].value}
	}
	defer j.phase(Link)()
	var binary []byte
	if p.Program, binary, err = j.compiler.Link(&desc); err == nil && len(binary) > 0 {
		j.store.Put(ProgramLayer, key, binary)
	}
	return p, err
}

// restore returns nil if there is no binary that the driver accepts.
func (j *job) restore(key Key, samplers []string) gpu.Program {
	if !j.caps.ProgramBinaries {
		return nil
	}
	binary, ok := j.store.Get(ProgramLayer, key)
	if !ok {
		return nil
	}
	defer j.phase(Restore)()
	restored, err := j.compiler.Restore(binary, samplers)
	if err != nil {
		j.store.Drop(ProgramLayer, key)
		return nil
	}
	return restored
}

func (j *job) acquireStage(stage gpu.Stage, src *source) (*shared[[]byte], error) {
	key := hash(append(append(appendString(nil, j.caps.CompilerFingerprint), byte(stage)), src.hashes[stage][:]...))
	return j.stages.acquire(key, func() ([]byte, error) {
		if code, ok := j.store.Get(StageLayer, key); ok {
			return code, nil
		}
		defer j.phase(Glslang)()
		j.stagesCompiled.Add(1)
		code, err := j.compiler.Compile(stage, src.text[stage])
		if err == nil {
			j.store.Put(StageLayer, key, code)
		}
		return code, err
	})
}

type noStore struct{}

func (noStore) Get(Layer, Key) ([]byte, bool) { return nil, false }
func (noStore) Put(Layer, Key, []byte)        {}
func (noStore) Drop(Layer, Key)               {}
