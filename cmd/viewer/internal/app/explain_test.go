package app

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/pso"
)

func TestExplainGivesEachCauseOnce(t *testing.T) {
	failure := func(material, message string, line int) error {
		f := &kiln.Failure{Err: &pso.ShaderError{Place: "a.glsl:1:2", Cause: &gpu.CompileError{Stage: gpu.PixelStage, Line: line, Message: message}}}
		f.Material = material
		return f
	}
	err := errors.Join(
		errors.Join(failure("oak", "bad piece", 5), failure("ash", "bad piece", 5), failure("elm", "no type", 5)),
		failure("yew", "bad piece", 7), fmt.Errorf("saving: %w: %w", io.EOF, io.ErrShortWrite),
		&execgraph.NodeError{Path: "/workspace/a/gate", Err: io.ErrClosedPipe}, &execgraph.NodeError{Path: "/workspace/b/gate", Err: io.ErrClosedPipe})
	const want = `material "oak": a.glsl:1:2: bad piece (line 5 of the generated pixel shader)
material "elm": a.glsl:1:2: no type (line 5 of the generated pixel shader)
saving: EOF: short write
io: read/write on closed pipe
2 more PSOs failed in the same way`
	if got := Explain(err); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
