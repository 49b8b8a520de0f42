// Figures runs the benchmarks, and writes their tables into the README and docs/performance.md
// and their plot into docs/images. Run it in the project's root, on an idle machine.
//
// With no arguments it runs every job. Results are kept in bin/figures, so naming
// some jobs renews only those. A table whose job has no result stays as it is.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	viewer  = "bin/viewer"
	results = "bin/figures"
	// acts leaves out the flights, which have jobs of their own.
	acts = "first-frame,burst,bursts,slow-textures,large-textures,flash,re-add,piece,resize,overlay,meshes,views"
)

var pages = []string{"README.md", "docs/performance.md"}

// A job is one "viewer bench". It is left out if it names an environment variable that is not set.
type job struct{ name, args string }

var jobs = []job{
	{"ogre", "versus --runs 5 --ogre $OGRE"},
	{"f3d", "f3d --runs 5 --size 1280x720 --model $MODELS/Fox/glTF-Binary/Fox.glb " +
		"--model $MODELS/GlamVelvetSofa/glTF-Binary/GlamVelvetSofa.glb --model $MODELS/LightsPunctualLamp/glTF/LightsPunctualLamp.gltf"},
	{"flight-gl", "stutter --runs 3 --acts policies --plot docs/images/stutter.png"},
	{"flight-vulkan", "stutter --runs 3 --acts streaming --plot= --backend vulkan"},
	{"acts-gl", "stutter --acts " + acts},
	{"acts-vulkan", "stutter --backend vulkan --size 160x90 --msaa 1 --acts " + acts},
	{"gl", "tiers warm streaming --runs 3"},
	{"vulkan", "tiers warm streaming --runs 3 --backend vulkan"},
	{"settled", "settled"},
	{"parts", "steady threads frame cache templates crowd --runs 3"},
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(context.Background(), flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(jobs, func(j job) bool { return j.name == name }) {
			return fmt.Errorf("there is no job %q", name)
		}
	}
	if err := os.MkdirAll(results, 0o777); err != nil {
		return err
	}
	for _, j := range jobs {
		if len(names) == 0 || slices.Contains(names, j.name) {
			if err := j.run(ctx); err != nil {
				return fmt.Errorf("%s: %w", j.name, err)
			}
		}
	}
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			return err
		}
		filled, err := fill(string(text), os.DirFS(results))
		if err != nil {
			return fmt.Errorf("%s: %w", page, err)
		}
		if err := os.WriteFile(page, []byte(filled), 0o666); err != nil {
			return err
		}
	}
	return nil
}

func (j job) run(ctx context.Context) error {
	args := strings.Fields("bench --json " + j.args)
	unset := ""
	for i, arg := range args {
		args[i] = os.Expand(arg, func(name string) string {
			if os.Getenv(name) == "" {
				unset = name
			}
			return os.Getenv(name)
		})
	}
	if unset != "" {
		log.Printf("%s is left out, since %s is not set", j.name, unset)
		return nil
	}
	cmd := exec.CommandContext(ctx, viewer, args...)
	cmd.Stderr = os.Stderr
	report, err := cmd.Output()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(results, j.name+".json"), report, 0o666)
}
