package pso

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/clock"
	"github.com/kiln-render/kiln/internal/psostate"
	"github.com/kiln-render/kiln/internal/texblock"
)

// job is one request being built on one thread.
type job struct {
	*builder
	tid       int
	compiler  gpu.Compiler
	generator Generator
	key       Key
	request   *Request
	queuedAt  time.Time
	// dog is nil on the render thread.
	dog *watchdog

	// result is filled as the job goes, so that it can be let go of at any point.
	result outcome
	// observerErr is the observer's first panic.
	observerErr error
	// distrustStore is set for the second attempt, after stored code has failed.
	distrustStore bool
}

// run builds the request and calls publish, even if the goroutine is exiting.
func (j *job) run(publish func(*outcome)) {
	err := errExited
	defer func() {
		o := j.result
		if err != nil {
			j.discard(&o)
			o = outcome{err: err}
		}
		publish(&o)
	}()

	start := clock.Now()
	j.report(Event{Phase: Queued, Start: j.queuedAt, End: start})
	built := guard(j.build)
	j.result.took = clock.Since(start)
	j.report(Event{Phase: Done, Start: start, End: clock.Now(), Err: built})
	err = cmp.Or(built, j.observerErr)
}

func (j *job) build() (err error) {
	o := &j.result
	if o.source, err = j.acquireSource(); err != nil {
		return err
	}
	j.report(Event{Phase: Generated, Source: o.source.value.text})
	if o.pipeline, err = j.acquirePipeline(&o.source.value); err != nil {
		return j.locate(err)
	}
	// Saved last, so that a cache never lists a request that fails, hangs or crashes.
	if j.observerErr == nil && !j.dog.hasBarked() {
		j.store.Put(RequestLayer, j.key, j.request.Encode())
	}
	return j.observerErr
}

func (j *job) locate(err error) error {
	var cause *gpu.CompileError
	if !errors.As(err, &cause) {
		return err
	}
	blamer, ok := j.generator.(Blamer)
	if !ok {
		return &ShaderError{Place: j.generator.Locate(j.tid, j.request, cause.Stage, cause.Line), Cause: cause}
	}
	place, hint := blamer.Blame(j.tid, j.request, cause)
	return &ShaderError{Place: place, Cause: cause, Type: j.request.Hlms, Hint: hint}
}

// report keeps an observer's panic for this job, or it would fail a shared step.
func (j *job) report(event Event) {
	event.Tid, event.Key, event.Request = j.tid, j.key, j.request
	j.observerErr = cmp.Or(j.observerErr, guard(func() error {
		j.observe(event)
		return nil
	}))
}

// phase reports the time from now until its result is called.
func (j *job) phase(phase Phase) (end func()) {
	start := clock.Now()
	return func() { j.report(Event{Phase: phase, Start: start, End: clock.Now()}) }
}

func (j *job) acquireSource() (*shared[source], error) {
	fingerprint, err := j.generator.Fingerprint(j.request)
	if err != nil {
		return nil, err
	}
	key := hash(j.request.appendShaderInputs(fingerprint[:]))
	return j.sources.acquire(key, j.dog, func() (source, error) {
		text, err := j.loadOrGenerate(key)
		return source{text, [2]Key{hashString(text[0]), hashString(text[1])}}, err
	})
}

func (j *job) loadOrGenerate(key Key) ([2]string, error) {
	if data, ok := j.store.Get(SourceLayer, key); ok {
		d := decoder{rest: data}
		if text := [2]string{d.string(), d.string()}; !d.failed && len(d.rest) == 0 {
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

// storedCodeError is a failure that the Store's stage code or binary may be to
// blame for. Some drivers look at neither until they make the pipeline.
type storedCodeError struct{ error }

func (j *job) acquirePipeline(src *source) (*shared[pipeline], error) {
	state := onDevice(&j.request.State, j.caps)
	desc := describeProgram(j.request)
	identity := appendString(appendString(nil, j.caps.Fingerprint), j.caps.CompilerFingerprint)
	identity = appendStrings(append(append(identity, src.hashes[0][:]...), src.hashes[1][:]...), desc.Samplers)
	if state.Compute || len(desc.Buffers) > 0 {
		identity = appendStrings(appendStrings(append(identity, bit(state.Compute)), desc.Images), desc.Buffers)
	}
	programKey := hash(identity)

	return j.pipelines.acquire(hash(psostate.Append(programKey[:], state)), j.dog, func() (pipeline, error) {
		made, err := j.makePipeline(programKey, src, desc, state)
		if errors.As(err, new(storedCodeError)) {
			j.distrustStore = true
			return j.makePipeline(programKey, src, desc, state)
		}
		return made, err
	})
}

// onDevice returns a state with the formats that its textures will have on a device.
// A request names those of their files, so that it suits any device.
func onDevice(portable *gpu.PipelineState, caps *gpu.Caps) *gpu.PipelineState {
	state := *portable
	state.Textures = slices.Clone(state.Textures)
	for i := range state.Textures {
		shape := &state.Textures[i].Shape
		shape.Format = texblock.Resident(shape.Format, caps)
	}
	return &state
}

// sharingKey keeps second attempts from sharing with first ones, which other
// jobs may still hold.
func (j *job) sharingKey(key Key) Key {
	if j.distrustStore {
		return hash(key[:])
	}
	return key
}

// load returns a stage's code or a program's binary.
func (j *job) load(layer Layer, key Key) ([]byte, bool) {
	if j.distrustStore {
		return nil, false
	}
	return j.store.Get(layer, key)
}

// save replaces a record that is distrusted.
func (j *job) save(layer Layer, key Key, data []byte) {
	if j.distrustStore {
		j.store.Drop(layer, key)
	}
	j.store.Put(layer, key, data)
}

func (j *job) makePipeline(programKey Key, src *source, desc gpu.ProgramDesc, state *gpu.PipelineState) (p pipeline, err error) {
	linked, err := j.programs.acquire(j.sharingKey(programKey), j.dog, func() (program, error) {
		return j.restoreOrLink(programKey, src, desc)
	})
	if err != nil {
		return p, err
	}
	// Deferred, since a back end may panic.
	var made gpu.Pipeline
	defer func() {
		if p.Pipeline == nil {
			if made != nil {
				made.Release()
			}
			j.programs.release(linked)
		}
	}()
	end := j.phase(Prime)
	if made, err = j.compiler.NewPipeline(linked.value.Program, state); err == nil {
		err = j.compiler.Prime(made)
	}
	end()
	if err != nil {
		return p, blame(err, &linked.value)
	}
	if grower, ok := j.compiler.(gpu.BinaryGrower); ok {
		if binary := grower.GrownBinary(linked.value.Program); binary != nil {
			j.store.Drop(ProgramLayer, programKey)
			j.store.Put(ProgramLayer, programKey, binary)
		}
	}
	return pipeline{Pipeline: made, program: linked}, nil
}

func blame(err error, p *program) error {
	if p.fromStore() {
		return storedCodeError{err}
	}
	return err
}

func (j *job) restoreOrLink(key Key, src *source, desc gpu.ProgramDesc) (p program, err error) {
	if restored := j.restore(key, desc.Samplers); restored != nil {
		return program{Program: restored, restored: true}, nil
	}
	defer func() {
		if p.Program == nil {
			j.releaseStages(p.stages)
		}
	}()
	for i, stage := range stagesOf(j.request) {
		if p.stages[i], err = j.acquireStage(stage, src.text[i], src.hashes[i]); err != nil {
			return p, err
		}
		if shader := (gpu.Shader{Source: src.text[i], Code: p.stages[i].value.code}); stage == gpu.ComputeStage {
			desc.Compute = shader
		} else {
			desc.Shaders[i] = shader
		}
	}
	defer j.phase(Link)()
	linked, binary, err := j.compiler.Link(&desc)
	if err != nil {
		return p, blame(err, &p)
	}
	if p.Program = linked; len(binary) > 0 {
		j.save(ProgramLayer, key, binary)
	}
	return p, nil
}

// restore returns nil if there is no binary that the driver accepts.
func (j *job) restore(key Key, samplers []string) gpu.Program {
	if !j.caps.ProgramBinaries {
		return nil
	}
	binary, ok := j.load(ProgramLayer, key)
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

func (j *job) acquireStage(stage gpu.Stage, text string, textHash Key) (*shared[stageCode], error) {
	key := hash(append(append(appendString(nil, j.caps.CompilerFingerprint), byte(stage)), textHash[:]...))
	return j.stages.acquire(j.sharingKey(key), j.dog, func() (stageCode, error) {
		if code, ok := j.load(StageLayer, key); ok {
			// Empty code only records that the text is valid, and cannot be at fault.
			return stageCode{code: code, stored: len(code) > 0}, nil
		}
		defer j.phase(Glslang)()
		j.stagesCompiled.Add(1)
		code, err := j.compiler.Compile(stage, text)
		if err == nil {
			j.save(StageLayer, key, bytes.Clone(code))
		}
		return stageCode{code: code}, err
	})
}
