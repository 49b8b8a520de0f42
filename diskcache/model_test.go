package diskcache

import (
	"bytes"
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/kiln-render/kiln/pso"
)

// Whatever the writer's timing, a cache behaves as a map does.
func TestCacheIsAMap(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		check(t, seed.Value.Set("1"))
	}
	o := Options{ShippedDirs: []string{filled(t, requests, 0, 1)}}
	rapid.Check(t, func(rt *rapid.T) {
		dir := t.TempDir()
		c := open(t, dir, o)
		defer func() { check(t, c.Close()) }()
		model := map[id][]byte{{requests, key(0)}: text(0), {requests, key(1)}: text(1)}
		draw := func(rt *rapid.T) id {
			return id{rapid.SampledFrom([]pso.Layer{requests, pso.DriverLayer}).Draw(rt, "layer"), key(rapid.IntRange(0, 2).Draw(rt, "key"))}
		}
		put := func(rt *rapid.T) {
			name, data := draw(rt), text(rapid.IntRange(0, 3).Draw(rt, "data"))
			c.Put(name.layer, name.key, data)
			if model[name] == nil || name.layer == pso.DriverLayer {
				model[name] = data
			}
		}
		rt.Repeat(map[string]func(*rapid.T){
			"put": put, "put more": put,
			"drop": func(rt *rapid.T) {
				name := draw(rt)
				c.Drop(name.layer, name.key)
				delete(model, name)
			},
			"reopen": func(rt *rapid.T) {
				if rapid.IntRange(0, 9).Draw(rt, "prune") == 9 {
					_, err := c.Prune(t.Context(), PruneOptions{})
					check(t, err)
				}
				check(t, c.Close())
				c = open(t, dir, o)
			},
			"": func(rt *rapid.T) {
				want := 0
				for n := range 6 {
					name := id{[]pso.Layer{requests, pso.DriverLayer}[n/3], key(n % 3)}
					got, ok := c.Get(name.layer, name.key)
					if ok != (model[name] != nil) || !bytes.Equal(got, model[name]) {
						rt.Fatalf("%v is %.20q, want %.20q", name, got, model[name])
					}
					if ok && name.layer == requests {
						want++
					}
				}
				if got := len(c.Requests()); got != want {
					rt.Fatalf("%d requests, want %d", got, want)
				}
			},
		})
	})
}
