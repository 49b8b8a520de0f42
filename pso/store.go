package pso

import "encoding/hex"

// Key is a content hash, stable across runs, machines and thread counts.
type Key [16]byte

// String returns the key in hexadecimal.
func (k Key) String() string { return hex.EncodeToString(k[:]) }

// Layer is a kind of stored record. Each can be rebuilt from the one before it.
// The numbers are stored in disk caches.
type Layer uint8

// The layers.
const (
	// RequestLayer holds encoded requests. Only these are portable.
	RequestLayer Layer = iota + 1
	// SourceLayer holds generated shader text, keyed by request and generator.
	SourceLayer
	// StageLayer holds glslang's output, keyed by text and compiler fingerprint.
	StageLayer
	// ProgramLayer holds driver binaries, keyed by text and both fingerprints.
	ProgramLayer
	// DriverLayer holds the driver's pipeline cache, keyed by device
	// fingerprint and contents. It is the one layer where a later record replaces an earlier.
	DriverLayer
	// AssetLayer holds other derived data, such as prefiltered environments.
	AssetLayer
	// TextureLayer holds the small levels of textures. They are the first to be evicted.
	TextureLayer
)

// Store keeps records between runs. It is safe for concurrent use, and never
// fails a build: what it cannot read is a miss, and what it cannot write it
// reports by its own means.
type Store interface {
	// Get returns a record whose checksum is intact, and counts that as a use.
	Get(layer Layer, key Key) (data []byte, ok bool)
	// Put saves a record, and takes ownership of data. If the record is already
	// there, that counts as a use. It does not wait for the disk.
	Put(layer Layer, key Key, data []byte)
	// Drop forgets a record that proved useless, so that Put may replace it.
	Drop(layer Layer, key Key)
}

type noStore struct{}

func (noStore) Get(Layer, Key) ([]byte, bool) { return nil, false }
func (noStore) Put(Layer, Key, []byte)        {}
func (noStore) Drop(Layer, Key)               {}
