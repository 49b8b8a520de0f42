package kiln

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kiln-render/kiln/internal/atomicfile"
	"github.com/kiln-render/kiln/pso"
)

// buildObserver returns what the pool tells of each phase, or nil if nobody listens.
func (r *Renderer) buildObserver() (func(pso.Event), error) {
	o := &r.options
	if o.DumpShaders == "" && r.trace == nil && o.OnBuild == nil {
		return nil, nil
	}
	if o.DumpShaders != "" {
		if err := os.MkdirAll(o.DumpShaders, 0o777); err != nil {
			return nil, err
		}
	}
	return func(event pso.Event) {
		r.trace.build(event)
		if o.DumpShaders != "" && event.Phase == pso.Generated {
			if err := dumpShader(o.DumpShaders, event); err != nil {
				r.log.Warn("a shader was not dumped", "cause", err)
			}
		}
		if o.OnBuild != nil {
			o.OnBuild(event)
		}
	}, nil
}

// dumpShader names the files by key, since other names are the user's text. The
// properties have a file of their own, so that line numbers in errors hold.
func dumpShader(dir string, event pso.Event) error {
	properties := fmt.Appendf(nil, "# Hlms type %q\n", event.Request.Hlms)
	for _, p := range event.Request.Properties {
		properties = fmt.Appendf(properties, "%s=%d\n", p.Name, p.Value)
	}
	base := filepath.Join(dir, event.Key.String())
	endings := []string{"_vs.glsl", "_ps.glsl"}
	if event.Request.State.Compute {
		endings = []string{"_cs.glsl"}
	}
	err := atomicfile.WriteBytes(base+".properties", properties)
	for i, ending := range endings {
		err = errors.Join(err, atomicfile.WriteBytes(base+ending, []byte(event.Source[i])))
	}
	return err
}
