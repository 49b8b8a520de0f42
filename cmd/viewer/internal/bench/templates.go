package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/internal/demo"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/shaders"
)

// generations is how many shaders a run expands.
const generations = 2048

var templatesProbe = probe[templatesResult]{"templates", (*config).expandTemplates}

type templatesResult struct {
	LoadUS, FirstUS, MedianUS, Bytes float64
}

func templatesRound(r *round) error {
	name := "built-in Pbs"
	if r.Templates != "" {
		name = "given templates"
	}
	record := r.begin(name)
	result, err := templatesProbe.run(r, r.emptyCaches(), r.given("templates", "library", "set")...)
	if err != nil {
		return err
	}
	record("load_us", result.LoadUS)
	record("first_generation_us", result.FirstUS)
	record("generation_us", result.MedianUS)
	record("text_bytes", result.Bytes)
	return nil
}

// expandTemplates generates shaders anew: with the properties of --set, or else with
// those of each of the cubes' materials in turn.
func (c *config) expandTemplates(ctx context.Context) (result templatesResult, err error) {
	start := time.Now()
	set, err := c.loadTemplates()
	if err != nil {
		return result, err
	}
	result.LoadUS = 1000 * since(start)
	requests := []*pso.Request{{}}
	if requests[0].Properties, err = parseProperties(c.properties); err == nil && len(c.properties) == 0 {
		requests, err = c.cubeRequests(ctx)
	}
	if err != nil {
		return result, err
	}

	var expander template.Expander
	var properties template.Properties
	times := make([]float64, generations)
	for n := range times {
		start := time.Now()
		properties.Reset()
		for _, p := range requests[n%len(requests)].Properties {
			properties.Set(p.Name, p.Value)
		}
		for _, stage := range [...]template.Stage{template.VertexStage, template.PixelStage} {
			if !set.Has(stage) {
				continue
			}
			output, err := expander.Expand(set, stage, &properties, nil)
			if err != nil {
				return result, err
			}
			result.Bytes += float64(len(output.Text)) / generations
		}
		times[n] = 1000 * since(start)
	}
	result.FirstUS, result.MedianUS = times[0], median(times)
	return result, nil
}

// loadTemplates takes a folder of templates, or one that kiln.WriteTemplates has filled.
func (c *config) loadTemplates() (*template.Set, error) {
	folder := func(dir string) template.Folder { return template.Folder{Name: dir, FS: os.DirFS(dir)} }
	templates, libraries := pbs.Type().Templates, []template.Folder{{Name: "Common", FS: shaders.Common}}
	if c.Templates != "" {
		templates, libraries = folder(c.Templates), nil
		if _, err := os.Stat(filepath.Join(c.Templates, pbs.Name)); err == nil {
			templates = folder(filepath.Join(c.Templates, pbs.Name))
			libraries = append(libraries, folder(filepath.Join(c.Templates, "Common")))
		}
	}
	for _, dir := range c.Libraries {
		libraries = append(libraries, folder(dir))
	}
	set, err := template.Load(templates, libraries...)
	if err == nil && !set.Has(template.VertexStage) && !set.Has(template.PixelStage) {
		return nil, fmt.Errorf("%q has neither VertexShader_vs.glsl nor PixelShader_ps.glsl", templates.Name)
	}
	return set, err
}

func parseProperties(settings []string) (properties []pso.Property, err error) {
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		value, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return nil, app.Usagef("--set %q: want NAME=INT, with a 32-bit integer", setting)
		}
		properties = append(properties, pso.Property{Name: name, Value: int32(value)})
	}
	return properties, nil
}

// cubeRequests returns the requests for the cubes' 64 materials, under the default workspace.
func (c *config) cubeRequests(ctx context.Context) (requests []*pso.Request, err error) {
	var builds buildLog
	engine := &app.Engine{Device: null.Open(null.Options{})}
	defer func() { err = errors.Join(err, engine.Close()) }()
	if engine.Renderer, err = kiln.New(engine.Device, kiln.Options{OnBuild: builds.observe, Logger: c.log}); err != nil {
		return nil, err
	}
	if _, err := demo.Cubes(engine.Scene(), demo.CubesOptions{}); err != nil {
		return nil, err
	}
	if err := engine.WarmUp(ctx, kiln.WarmUpOptions{}); err != nil {
		return nil, err
	}
	for _, e := range builds.of(pso.Done) {
		if e.Request.Hlms == pbs.Name {
			requests = append(requests, e.Request)
		}
	}
	return requests, nil
}
