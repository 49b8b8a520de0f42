package diskcache_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/pso"
)

// A build machine exports its portable records, and a player's cache lies on top.
func Example() {
	dir, err := os.MkdirTemp("", "kiln")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	shipped := filepath.Join(dir, "shipped")

	build, err := diskcache.Open(filepath.Join(dir, "build"), diskcache.Options{})
	if err != nil {
		log.Fatal(err)
	}
	build.Put(pso.RequestLayer, pso.Key{1}, []byte("a request"))
	build.Put(pso.ProgramLayer, pso.Key{2}, []byte("one driver's binary"))
	if _, err := build.Export(context.Background(), shipped); err != nil {
		log.Fatal(err)
	}
	if err := build.Close(); err != nil {
		log.Fatal(err)
	}

	player, err := diskcache.Open(filepath.Join(dir, "player"), diskcache.Options{ShippedDirs: []string{shipped}})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = player.Close() }()
	fmt.Println(player.Has(pso.RequestLayer, pso.Key{1}), player.Has(pso.ProgramLayer, pso.Key{2}))
	// Output: true false
}
