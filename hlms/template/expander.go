package template

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// disableStage is the property with which a template says that its stage is not
// needed.
const disableStage = "hlms_disable_stage"

// maxRememberedNames bounds the names that an Expander keeps for reuse.
const maxRememberedNames = 1 << 14

// Expander expands templates. The zero value is ready to use. It keeps its
// buffers, so that steady use allocates nothing. It belongs to one thread at a
// time, and must not be copied after its first use.
type Expander struct {
	request request
	props   *Properties
	traced  bool
	replay  *replay // made by the first Locate

	text    *text // the last pass's output
	buffers [2]text
	pieces  pieceTable
	parser  conditionParser
	machine machine
	names   map[string]string // of properties, to set them without allocating

	iterations, work int  // spent of maxIterations and maxWork
	ranAway          bool // the run ended in a runaway fault
}

// A request is the input of Expand, kept so that it can be run again.
type request struct {
	set    *Set
	stage  Stage
	props  []property
	pieces []Piece
}

type property struct {
	name  string
	value int32
}

// restore gives props the values they had before the expansion.
func (r *request) restore(props *Properties) {
	props.Reset()
	for _, p := range r.props {
		props.Set(p.name, p.value)
	}
}

// Output is an expanded stage. It is valid until its Expander is used again.
type Output struct {
	Text []byte
	// Disabled reports that hlms_disable_stage was not 0 when the stage ended.
	// Ogre does not compile such a stage.
	Disabled bool

	expander *Expander
}

// Expand expands one stage of s. The template's arithmetic changes props, and
// the next stage should be given the result; hlms_disable_stage is left at 0.
// Of two pieces with one name, the later counts.
//
// A mistake in a template is an [*Error], and leaves props as they were. A stage
// that s lacks is an [fs.ErrNotExist].
func (e *Expander) Expand(s *Set, stage Stage, props *Properties, pieces []Piece) (Output, error) {
	if !s.Has(stage) {
		return Output{}, fmt.Errorf("%q has no template for the %v stage: %w", s.name, stage, fs.ErrNotExist)
	}
	if props == nil {
		props = new(Properties)
	}
	e.request = request{s, stage, e.request.props[:0], append(e.request.pieces[:0], pieces...)}
	for name, value := range props.values {
		e.request.props = append(e.request.props, property{name, value})
	}
	e.replay = nil

	if err := s.runaways.recognise(&e.request); err != nil {
		return Output{}, err
	}
	e.iterations, e.work = 0, 0
	if e.run(props, false) != nil {
		// Fail again, this time knowing where. The buffers may have grown to the
		// limits, so let them go.
		*e = Expander{request: e.request}
		r, err := e.request.replay()
		if failure, ok := errors.AsType[*Error](err); ok && r.ranAway {
			s.runaways.remember(&e.request, *failure)
		}
		if err != nil {
			e.request.restore(props)
			return Output{}, err
		}
		// The two runs count towards the limits a little differently.
		props.CopyFrom(r.props)
		e.text, e.pieces = r.text, r.pieces
	}
	disabled := props.Get(disableStage) != 0
	props.Set(disableStage, 0)
	return Output{e.text.bytes, disabled, e}, nil
}

// run expands e.request into e.text. Errors have a position only if traced.
func (e *Expander) run(props *Properties, traced bool) error {
	e.props, e.traced = props, traced
	if e.names == nil || len(e.names) > maxRememberedNames {
		e.names = make(map[string]string)
	}
	e.pieces.reset(traced)
	base := e.request.set.end
	for _, piece := range e.request.pieces {
		if len(e.pieces.bodies.bytes)+len(piece.Text) > maxText {
			return &Error{Position{File: piece.fileName()}, tooLong(0, "this piece").message}
		}
		if err := e.supply(piece, base); err != nil {
			return err
		}
		base += origin(len(piece.Text)) + 1
	}

	stage := &e.request.set.stages[e.request.stage]
	for _, f := range stage.pieceFiles {
		if err := e.expandFile(f, false); err != nil {
			return err
		}
	}
	return e.expandFile(stage.template, true)
}

// supply defines a piece from code. A compute job's are templates, since it has no files of its own.
func (e *Expander) supply(piece Piece, base origin) error {
	if e.pieces.supply(piece, base); e.request.stage != ComputeStage || !strings.Contains(piece.Text, "@") {
		return nil
	}
	f := &file{source: source{piece.fileName(), []byte(piece.Text), base}}
	f.parsed = f.parse
	if err := e.evaluate(f); err != nil {
		return err
	}
	bodies, entry := &e.pieces.bodies, e.pieces.entry([]byte(piece.Name))
	entry.start = len(bodies.bytes)
	bodies.copy(e.text, 0, len(e.text.bytes))
	entry.end = len(bodies.bytes)
	return nil
}

// evaluate takes f through the first three passes.
func (e *Expander) evaluate(f *file) error {
	parsed := f.parsed()
	if parsed.fault != nil {
		return f.errorAt(parsed.fault)
	}
	for i := range parsed.assignments {
		if fault := e.assign(&parsed.assignments[i]); fault != nil {
			return f.errorAt(fault)
		}
	}
	e.text = &parsed.text
	if e.runProgram(parsed.program) {
		return nil
	}
	if err := e.exhaust(atForeach, (*Expander).unrollLoops); err != nil {
		return err
	}
	return e.exhaust(atProperty, (*Expander).chooseBranches)
}

// expandFile takes f through the six passes.
func (e *Expander) expandFile(f *file, isTemplate bool) error {
	if err := e.evaluate(f); err != nil {
		return err
	}
	err := e.rewrite((*Expander).undefinePieces)
	if err != nil {
		return err
	}
	if isTemplate {
		err = e.resolvePieces()
	} else {
		err = e.rewrite((*Expander).collectPieces)
	}
	if err != nil {
		return err
	}
	return e.rewrite((*Expander).lateArithmetic)
}

// runProgram tries the short way through passes 2 and 3.
func (e *Expander) runProgram(p *program) bool {
	if p == nil || e.traced || e.work > maxWork {
		return false
	}
	out, m := e.spareBuffer(), &e.machine
	m.props, m.out, m.counters, m.unrolled = e.props, out.bytes, m.counters[:0], 0
	ok := m.run(p)
	out.bytes = m.out
	if ok {
		e.text = out
		e.work += int(m.unrolled)
	}
	return ok
}

// A pass appends the rewritten in to out. Its fault is an offset in in.
type pass func(e *Expander, in, out *text) *fault

func (e *Expander) rewrite(p pass) error {
	out := e.spareBuffer()
	if f := p(e, e.text, out); f != nil {
		return e.errorIn(e.text, f)
	}
	e.text = out
	return nil
}

// exhaust repeats a pass until its directive is gone.
func (e *Expander) exhaust(directive string, p pass) error {
	for at := find(e.text.bytes, 0, directive); at >= 0; at = find(e.text.bytes, 0, directive) {
		if err := e.charge(at); err != nil {
			return err
		}
		if err := e.rewrite(p); err != nil {
			return err
		}
	}
	return nil
}

// charge counts one more round over e.text, for the sake of the directive at at.
func (e *Expander) charge(at int) error {
	b := e.text.bytes
	cost := int64(len(b)) + directiveWork*int64(bytes.Count(b, []byte("@")))
	if cost > int64(maxWork-e.work) {
		return e.errorIn(e.text, tooMuchWork(at))
	}
	e.work += int(cost)
	return nil
}

func tooMuchWork(at int) *fault {
	return runawayf(at, "nested expansion passes the limit of %d GiB of work", maxWork>>30)
}

// spareBuffer returns an empty text that is not e.text.
func (e *Expander) spareBuffer() *text {
	t := &e.buffers[0]
	if t == e.text {
		t = &e.buffers[1]
	}
	t.reset(e.traced)
	return t
}

func (e *Expander) setProperty(name []byte, value int32) {
	s, ok := e.names[string(name)]
	if !ok {
		s = string(name)
		e.names[s] = s
	}
	e.props.Set(s, value)
}
