// Loading shows a progress bar until a glTF model can be drawn in full. A shipped cache
// says which shaders are coming, so they build while the model is still being read.
// The first run makes that cache, in the folder "shipped". Escape ends it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"github.com/go-gl/glfw/v3.3/glfw"
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/gpu/opengl"
	"github.com/kiln-render/kiln/scene"
)

const shippedFolder = "shipped"

var settings = kiln.Settings{Width: 640, Height: 360, Policy: kiln.Skip, Background: mgl32.Vec4{0.02, 0.02, 0.03, 1}}

func init() { runtime.LockOSThread() } // GLFW needs the main thread

func main() {
	ctx := context.Background()
	if _, err := os.Stat(shippedFolder); errors.Is(err, fs.ErrNotExist) {
		bake(ctx, shippedFolder)
	}
	// The player's own cache lies above the shipped one, which could be an embed.FS.
	shipped := diskcache.Options{Shipped: []fs.FS{os.DirFS(shippedFolder)}}
	cache := example.Must(diskcache.Open(example.Must(diskcache.DefaultDir()), shipped))

	example.Check(glfw.Init())
	defer glfw.Terminate()
	opengl.WindowHints()
	window := example.Must(glfw.CreateWindow(settings.Width, settings.Height, "Loading", nil, nil))
	device := example.Must(opengl.OpenWindow(window, opengl.Options{}))
	r := example.Must(kiln.New(device, kiln.Options{Settings: settings, Cache: cache}))

	applied := example.Must(r.ApplyCache(ctx, kiln.ApplyOptions{BuildOptions: kiln.BuildOptions{Background: true}}))
	fmt.Println(applied.Queued, "PSOs queued from the cache")
	loaded := make(chan *scene.Instance, 1)
	go load(ctx, r, loaded)

	progress, loading := newBar(r.Overlay()), true
	for ; !window.ShouldClose() && window.GetKey(glfw.KeyEscape) != glfw.Press; glfw.PollEvents() {
		r.Settings.Width, r.Settings.Height = window.GetFramebufferSize()
		select {
		case instance := <-loaded:
			instance.SetVisible(true)
			progress.remove()
			loading = false
		default:
		}
		if loading {
			progress.show(r.Progress().Fraction(), r.Settings.Width, r.Settings.Height)
		}
		example.Must(r.Frame(ctx, 0))
		example.Check(r.Present())
	}
	example.Check(errors.Join(r.Close(), device.Close(), cache.Close()))
}

// load runs beside the frames. It adds the model hidden, and sends it once it is ready.
func load(ctx context.Context, r *kiln.Renderer, loaded chan<- *scene.Instance) {
	model := example.Model()
	var instance *scene.Instance
	var items []scene.Item
	example.Check(<-r.Scene().Queue(func(s *scene.Scene) (err error) { // on the render thread
		if instance, err = s.Add(model); err == nil {
			instance.SetVisible(false)
			items = instance.Items()
		}
		return err
	}))
	if err := r.Await(ctx, items...); !errors.Is(err, kiln.ErrClosed) {
		example.Check(err)
		loaded <- instance
	}
}
