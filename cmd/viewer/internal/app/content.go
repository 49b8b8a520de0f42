package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/internal/demo"
	"github.com/kiln-render/kiln/scene"
	"github.com/kiln-render/kiln/scene/gltf"
)

// DemoPrefix marks a scene that is generated. Alone, it names the default demo.
const DemoPrefix = "demo:"

// BareWorkspace is one scene pass straight to the output, on the cubes benchmark's background.
const BareWorkspace = `
compositor_node Scene
{
	in 0 output
	target output
	{
		pass render_scene
		{
			load
			{
				all clear
				clear_colour 0.02 0.03 0.05 1
			}
			store { depth dont_care }
		}
	}
}
workspace Bare { connect_output Scene 0 }
`

// Source is a scene that has been read and is ready to be added.
type Source struct {
	Name string
	// Model is nil for a demo.
	Model *scene.Model
	// Files are the model's own and those that it names, even if it could not be read.
	Files []string
	// Images can be decoded before a renderer asks.
	Images   []Image
	demo     demo.Builder
	warnings *atomic.Int64
}

// Image is what gltf.Options.Prefetch is told.
type Image struct {
	Size   int64
	Decode func()
}

// Read reads a SCENE argument. Any goroutine may call it; progress may be nil.
func (f *Flags) Read(ctx context.Context, name string, log *slog.Logger, progress func(done, total int64)) (Source, error) {
	if which, ok := strings.CutPrefix(name, DemoPrefix); ok {
		build, err := demo.Generate(which)
		return Source{Name: name, demo: build}, err
	}
	warnings := new(atomic.Int64)
	log = slog.New(tally{cmp.Or(log, slog.Default()).Handler(), warnings})
	files := []string{name}
	refers := func(file string) { files = append(files, file) }
	var images []Image
	prefetch := func(size int64, decode func()) { images = append(images, Image{size, decode}) }
	model, err := gltf.Load(ctx, name, gltf.Options{Refers: refers, Prefetch: prefetch, AllowOutside: f.AllowOutside, Logger: log, Progress: progress})
	return Source{Name: name, Model: model, Files: files, Images: images, warnings: warnings}, err
}

// Content is a source in a renderer's scene. It has an Instance or a Demo.
type Content struct {
	Name     string
	Instance *scene.Instance
	Demo     *demo.Demo
	// Variant is the one that Add chose, or -1 for none. Animation is the one that
	// Play chose, or -1 for all.
	Variant, Animation int
}

// Add puts a source in the renderer's scene, as the flags ask. A demo also brings
// the settings that the flags leave open.
func (f *Flags) Add(r *kiln.Renderer, source Source) (*Content, error) {
	c, err := f.Place(r.Scene(), source)
	if err != nil || c.Demo == nil {
		return c, err
	}
	return c, f.SuitDemo(r, c.Demo)
}

// Place is Add for a scene that no renderer draws.
func (f *Flags) Place(s *scene.Scene, source Source) (*Content, error) {
	c := &Content{Name: source.Name, Variant: -1, Animation: -1}
	var err error
	if source.Model == nil {
		if c.Demo, err = source.demo(s); err != nil {
			return nil, err
		}
		return c, nil
	}

	index := source.Model.DefaultScene
	if f.Scene >= 0 {
		index = f.Scene
	}
	if c.Instance, err = s.AddScene(source.Model, index, scene.Node{}); err != nil {
		return nil, fmt.Errorf("%q: %w", source.Name, err)
	}
	err = s.SetRotation(c.Instance.Root(), f.Up.rotation())
	if err == nil && f.Variant != "" {
		if c.Variant, err = pick("variant", f.Variant, source.Model.Variants); err == nil {
			err = c.Instance.SetVariant(c.Variant)
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%q: %w", source.Name, err), c.Instance.Remove())
	}
	return c, nil
}

// SuitDemo changes the settings that the flags leave open to those that a demo asks for.
func (f *Flags) SuitDemo(r *kiln.Renderer, d *demo.Demo) error {
	if !f.Given("shadows") {
		r.Settings.Shadows = d.Shadows
	}
	if !f.Given("background") {
		r.Settings.Background = d.Background
	}
	r.Settings.NoEnvironment = d.Bare && f.Environment == ""
	if !d.Bare || len(f.Workspaces) > 0 {
		return nil
	}
	workspace, err := compositor.ParseWorkspace("bare.compositor", []byte(BareWorkspace), nil)
	if err != nil {
		return err
	}
	return r.SetWorkspace(workspace)
}

// pick finds a name in a list, or else takes it for an index.
func pick(kind, wanted string, names []string) (int, error) {
	if index := slices.Index(names, wanted); index >= 0 {
		return index, nil
	}
	if index, err := strconv.Atoi(wanted); err == nil && index >= 0 && index < len(names) {
		return index, nil
	}
	if len(names) == 0 {
		return 0, fmt.Errorf("it has no %ss", kind)
	}
	return 0, fmt.Errorf("it has no %s %q; from index 0, it has %q", kind, wanted, names)
}

// Play starts a model's animation at --time: the one of --animation, or else all of
// them if they move different things, and otherwise the first.
func (f *Flags) Play(c *Content) error {
	if c.Instance == nil {
		return nil
	}
	animations := c.Instance.Model().Animations
	var err error
	switch {
	case f.Animation != "":
		var names []string
		for _, a := range animations {
			names = append(names, a.Name)
		}
		if c.Animation, err = pick("animation", f.Animation, names); err == nil {
			err = c.Instance.Play(c.Animation)
		}
	case independent(animations):
		c.Instance.PlayAll()
	default:
		c.Animation, err = 0, c.Instance.Play(0)
	}
	if err != nil {
		return fmt.Errorf("%q: %w", c.Name, err)
	}
	c.Instance.Seek(f.Time)
	return nil
}

func independent(animations []scene.Animation) bool {
	type property struct {
		node int
		path scene.Path
	}
	movers := map[property]int{}
	for i, a := range animations {
		for _, channel := range a.Channels {
			moved := property{channel.Node, channel.Path}
			if other, ok := movers[moved]; ok && other != i {
				return false
			}
			movers[moved] = i
		}
	}
	return true
}
