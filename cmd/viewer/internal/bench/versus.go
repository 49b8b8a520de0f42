package bench

import (
	"fmt"
	"slices"
)

// rivalResult has the keys that both programs print.
type rivalResult struct {
	Instances           int     `json:"instances"`
	StartToFirstFrameMS float64 `json:"start_to_first_frame_ms"`
	SteadyFrameMS       float64 `json:"steady_frame_ms"`
	PeakRSSMB           float64 `json:"peak_rss_mb"`
}

// duel is one row of the comparison.
type duel struct {
	name             string
	items, materials int
	null, moving     bool
	// startUp rows time the start, and share their caches: the first is cold.
	startUp bool
	// alsoAuto adds a row for specialize auto. Under always, Kiln does the same work as Ogre-Next.
	alsoAuto bool
	// orbitCamera is for Kiln alone, which would otherwise keep its last frame's commands.
	// Ogre-Next culls and sorts anew in every frame.
	orbitCamera bool
}

var duels = [...]duel{
	{name: "64 materials, cold", items: 64, materials: 64, startUp: true, alsoAuto: true},
	{name: "64 materials, warm", items: 64, materials: 64, startUp: true},
	{name: "100000 moving, null", items: 100_000, materials: fewMaterials, null: true, moving: true},
	{name: "100000 static, moving camera, null", items: 100_000, materials: fewMaterials, null: true, orbitCamera: true},
	{name: "10000 moving", items: 10_000, materials: fewMaterials, moving: true},
}

func versusRound(r *round) error {
	ogreCaches, kilnCaches := r.emptyCaches(), r.emptyCaches()
	for _, d := range duels {
		record := r.begin(d.name)
		ogre, err := runProgram[rivalResult](r, ogreCaches, r.ogre, d.ogreArgs(r, ogreCaches)...)
		if err != nil {
			return err
		}
		if err := d.fight(r, record, ogre, kilnCaches, "always"); err != nil {
			return err
		}
		if d.alsoAuto {
			if err := d.fight(r, r.begin(d.name+", auto"), ogre, r.emptyCaches(), "auto"); err != nil {
				return err
			}
		}
	}
	return nil
}

// fight runs Kiln's side, and records a row.
func (d duel) fight(r *round, record recorder, ogre rivalResult, caches cacheFolder, specialize string) error {
	kiln, err := cubesProbe.run(r, caches, append(d.kilnArgs(caches), flag("specialize", specialize))...)
	if err != nil {
		return err
	}
	if kiln.Instances != d.items || ogre.Instances != d.items {
		return fmt.Errorf("%s: of %d items, Ogre-Next drew %d and Kiln %d", d.name, d.items, ogre.Instances, kiln.Instances)
	}
	compare := func(name, unit string, ogre, kiln float64) {
		record("ogre_"+name+unit, ogre)
		record("kiln_"+name+unit, kiln)
		record.ratio(name+"_ogre_over_kiln", ogre, kiln)
	}
	if d.startUp {
		compare("start_to_first_frame", "_ms", ogre.StartToFirstFrameMS, kiln.StartToFirstFrameMS)
	} else {
		compare("steady_frame", "_ms", ogre.SteadyFrameMS, kiln.SteadyFrameMS)
	}
	compare("peak_rss", "_mb", ogre.PeakRSSMB, kiln.PeakRSSMB)
	return nil
}

// args returns what both programs take.
func (d duel) args(caches cacheFolder) []string {
	args := []string{"--items", fmt.Sprint(d.items), "--materials", fmt.Sprint(d.materials)}
	if d.moving {
		args = append(args, "--moving")
	}
	if d.startUp {
		args = append(args, "--cache", caches.file("program"))
	}
	return args
}

func (d duel) ogreArgs(r *round, caches cacheFolder) []string {
	args := slices.Concat(d.args(caches), []string{"--size", r.Size.String()})
	if !d.startUp { // for its scene update, as Kiln's has
		args = append(args, "--threads", fmt.Sprint(r.machine.Cores))
	}
	if d.null {
		args = append(args, "--null")
	}
	return args
}

func (d duel) kilnArgs(caches cacheFolder) []string {
	args := d.args(caches)
	if d.null {
		args = append(args, "--backend=null")
	}
	if d.orbitCamera {
		args = append(args, "--orbit-camera")
	}
	return args
}
