package diskcache

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// codec says how a payload is stored.
type codec uint8

const (
	codecNone codec = iota
	codecZstd
)

const (
	zstdWindow = 1 << 20
	// A record that claims to expand more than this must prove it before it
	// is given the memory.
	plausibleRatio = 32
)

// errDamaged tells bad bytes from a failure to read them.
var errDamaged = errors.New("damaged record")

// Both are made on first use, and start no goroutines.
var (
	encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdWindow),
			zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true))
	})
	decoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderMaxWindow(zstdWindow), zstd.WithDecodeAllCapLimit(true))
	})
)

// dataRecord makes a record of data, compressed if that makes it smaller.
func dataRecord(name id, u usage, data []byte) record {
	if enc, err := encoder(); err == nil {
		if packed := enc.EncodeAll(data, nil); len(packed) < len(data) {
			r := plainRecord(kindData, name, u, packed)
			r.codec, r.raw = codecZstd, uint32(len(data))
			return r
		}
	}
	return plainRecord(kindData, name, u, data)
}

// data returns what was put. It may share memory with the payload.
func (r record) data() ([]byte, error) {
	if r.codec == codecNone {
		return r.payload, nil
	}
	want := int64(r.raw)
	if want > 64<<10+plausibleRatio*int64(r.stored) && !expandsTo(r.payload, want) {
		return nil, fmt.Errorf("%w: it does not expand to %d bytes", errDamaged, want)
	}
	dec, err := decoder()
	if err != nil {
		return nil, err
	}
	const slack = 16 // lets the decoder copy in whole words, which is faster
	data, err := dec.DecodeAll(r.payload, make([]byte, 0, want+slack))
	if err != nil || int64(len(data)) != want {
		return nil, fmt.Errorf("%w: it does not expand to %d bytes", errDamaged, want)
	}
	return data, nil
}

// expandsTo measures a compressed payload in constant memory.
func expandsTo(payload []byte, want int64) bool {
	dec, err := zstd.NewReader(bytes.NewReader(payload), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindow))
	if err != nil {
		return false
	}
	defer dec.Close()
	n, err := io.Copy(io.Discard, io.LimitReader(dec, want+1))
	return err == nil && n == want
}
