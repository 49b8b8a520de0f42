package diskcache

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/pso"
)

// Every later release must read what this file describes: see docs/cache.md.
const (
	// FormatVersion is the version of the format that this release writes.
	FormatVersion = 1
	// MaxRecordBytes is the size of the largest record, before compression.
	MaxRecordBytes = 256 << 20

	// The version is in the log's name, where no damaged byte can change it.
	logName   = "kiln-v1.cache"
	signature = "kiln cache v1\r\n\x00"

	recordMagic = "\xf5KLN"
	headerSize  = 60
	useSize     = 29
	// usesPerRecord bounds what one damaged byte can take with it.
	usesPerRecord = 2048
)

var le = binary.LittleEndian

// kind says what a record does to the index.
type kind uint8

const (
	kindData kind = iota + 1 // sets a key's data
	kindDrop                 // hides a key, in this log and those beneath
	kindUses                 // lists uses of keys
)

// id names a record.
type id struct {
	layer pso.Layer
	key   pso.Key
}

// usage says how useful a record has been.
type usage struct {
	last int64  // Unix nanoseconds
	runs uint32 // how many runs used it
}

func (u usage) plus(v usage) usage {
	return usage{max(u.last, v.last), uint32(min(uint64(u.runs)+uint64(v.runs), math.MaxUint32))}
}

// header is the fixed part of a record.
type header struct {
	id
	usage
	kind   kind
	codec  codec
	stored uint32 // bytes of payload
	raw    uint32 // bytes once decompressed
	sum    uint64 // of the payload as stored
}

// size returns the bytes that the whole record takes in a log.
func (h header) size() int64 { return headerSize + int64(h.stored) }

// appendTo encodes the header for a given place in a log. The place seeds the
// checksum, so that a search for the next record after damage is not misled by
// a payload that itself holds records.
func (h header) appendTo(b []byte, offset int64) []byte {
	start := len(b)
	b = append(b, recordMagic...)
	b = append(b, byte(h.kind), byte(h.layer), byte(h.codec), 0)
	b = append(b, h.key[:]...)
	b = le.AppendUint32(b, h.stored)
	b = le.AppendUint32(b, h.raw)
	b = le.AppendUint64(b, uint64(h.last))
	b = le.AppendUint32(b, h.runs)
	b = le.AppendUint64(b, h.sum)
	return le.AppendUint64(b, xxh3.HashSeed(b[start:], uint64(offset)))
}

// parseHeader decodes the start of b, and reports whether it is intact.
func parseHeader(b []byte, offset int64) (header, bool) {
	if len(b) < headerSize || string(b[:4]) != recordMagic ||
		le.Uint64(b[52:]) != xxh3.HashSeed(b[:52], uint64(offset)) {
		return header{}, false
	}
	h := header{
		kind:   kind(b[4]),
		id:     id{pso.Layer(b[5]), pso.Key(b[8:24])},
		codec:  codec(b[6]),
		stored: le.Uint32(b[24:]),
		raw:    le.Uint32(b[28:]),
		usage:  usage{int64(le.Uint64(b[32:])), le.Uint32(b[40:])},
		sum:    le.Uint64(b[44:]),
	}
	plain := h.codec == codecNone && h.stored == h.raw
	switch h.kind {
	case kindData:
		return h, h.raw <= MaxRecordBytes && (plain || h.codec == codecZstd && h.stored < h.raw)
	case kindDrop:
		return h, plain && h.stored == 0
	case kindUses:
		return h, plain && h.stored%useSize == 0 && h.stored <= usesPerRecord*useSize
	}
	return header{}, false
}

// record is a header with its payload as stored.
type record struct {
	header
	payload []byte
}

// plainRecord makes an uncompressed record.
func plainRecord(k kind, name id, u usage, payload []byte) record {
	n := uint32(len(payload))
	return record{header{id: name, usage: u, kind: k, stored: n, raw: n, sum: xxh3.Hash(payload)}, payload}
}

func (r record) intact() bool { return xxh3.Hash(r.payload) == r.sum }

// use is one item of a kindUses record.
type use struct {
	id
	usage
}

func useRecords(uses []use) []record {
	var records []record
	for chunk := range slices.Chunk(uses, usesPerRecord) {
		b := make([]byte, 0, len(chunk)*useSize)
		for _, u := range chunk {
			b = append(b, byte(u.layer))
			b = append(b, u.key[:]...)
			b = le.AppendUint64(b, uint64(u.last))
			b = le.AppendUint32(b, u.runs)
		}
		records = append(records, plainRecord(kindUses, id{}, usage{}, b))
	}
	return records
}

func parseUses(payload []byte) iter.Seq[use] {
	return func(yield func(use) bool) {
		for b := range slices.Chunk(payload, useSize) {
			if !yield(use{id{pso.Layer(b[0]), pso.Key(b[1:17])}, usage{int64(le.Uint64(b[17:])), le.Uint32(b[25:])}}) {
				return
			}
		}
	}
}
