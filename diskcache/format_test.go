package diskcache

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/kiln-render/kiln/pso"
)

// The fixtures stand for caches in users' hands. Never write them again: a new
// format gets a new folder, and these tests stay.
const (
	fixtureDir       = "testdata/v1/used"
	exportFixtureDir = "testdata/v1/exported"
)

func TestVersion1StillOpens(t *testing.T) {
	c := open(t, fixtureDir, Options{ReadOnly: true})
	if got, want := c.Requests(), []pso.Key{key(2), key(1)}; !slices.Equal(got, want) {
		t.Errorf("requests: got %v, want %v", got, want)
	}
	expect(t, c, requests, 1, text(1))
	expect(t, c, requests, 2, []byte("short"))
	expect(t, c, requests, 3, nil) // dropped
	expect(t, c, pso.SourceLayer, 1, text(4))
	expect(t, c, pso.StageLayer, 1, text(5))
	expect(t, c, programs, 1, []byte("put again"))
	expect(t, c, pso.DriverLayer, 1, []byte("later"))
	expect(t, c, pso.AssetLayer, 1, []byte{})
	expect(t, c, 200, 1, []byte("unknown layer"))
	expectSound(t, c)

	dir := t.TempDir()
	_, err := c.Export(t.Context(), dir)
	check(t, err)
	if !maps.Equal(files(t, dir), files(t, exportFixtureDir)) {
		t.Error("the export differs from the fixture")
	}
}

func TestUseListsAreSplit(t *testing.T) {
	var uses, got []use
	for n := range usesPerRecord + 1 {
		uses = append(uses, use{id{requests, key(n)}, usage{int64(n), uint32(n)}})
	}
	log := logOf(useRecords(uses)...)
	s := newScanner(bytes.NewReader(log), 0, int64(len(log)))
	for h, offset, ok := s.next(); ok; h, offset, ok = s.next() {
		got = slices.AppendSeq(got, parseUses(log[offset+headerSize:offset+h.size()]))
	}
	if !slices.Equal(got, uses) {
		t.Errorf("%d of %d uses came back", len(got), len(uses))
	}
}
