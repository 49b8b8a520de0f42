package diskcache

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/zeebo/xxh3"
)

// sample is a log with every kind of record, and where each program lies in it.
type sample struct {
	log      []byte
	data     [][]byte
	from, to []int
}

func newSample(t testing.TB) sample {
	// The third holds a log of its own, whose record must never surface.
	s := sample{data: [][]byte{text(0), noise(1, 20), logOf(plainRecord(kindData, id{programs, key(99)}, usage{}, noise(9, 30))), {}}}
	records := []record{plainRecord(kindDrop, id{programs, key(0)}, usage{}, nil)}
	for n, data := range s.data {
		r := dataRecord(id{programs, key(n)}, usage{}, data)
		if n == 2 {
			r = plainRecord(kindData, r.id, usage{}, data)
		}
		s.from = append(s.from, len(logOf(records...)))
		records = append(records, r)
		s.to = append(s.to, len(logOf(records...)))
		if n == 1 {
			records = append(records, useRecords([]use{{r.id, usage{1, 1}}})...)
		}
	}
	s.log = logOf(records...)
	if records[1].codec != codecZstd {
		t.Fatal("the sample has no compressed record")
	}
	return s
}

// survives checks that a damaged log loses just the records that lost says, and
// takes them back.
func (s sample) survives(t *testing.T, dir string, log []byte, lost func(n int) bool) Report {
	t.Helper()
	writeFile(t, dir, logName, log)
	c := open(t, dir, Options{})
	report, err := c.Verify(t.Context())
	check(t, err)
	expect(t, c, programs, 99, nil)
	for n, data := range s.data {
		if c.Has(programs, key(n)) == lost(n) {
			t.Fatalf("record %d: want lost = %v; damage: %v", n, lost(n), report.Damaged)
		}
		c.Put(programs, key(n), data)
	}
	check(t, c.Close())
	run(t, dir, Options{ReadOnly: true}, func(c *Cache) {
		for n, data := range s.data {
			expect(t, c, programs, n, data)
		}
	})
	return report
}

func TestTruncationAtEveryByte(t *testing.T) {
	s, dir := newSample(t), t.TempDir()
	for size := range len(s.log) {
		report := s.survives(t, dir, s.log[:size], func(n int) bool { return size < s.to[n] })
		for n := range s.data {
			if s.from[n] < size && size < s.to[n] && len(report.Damaged) != 1 {
				t.Fatalf("cut at %d: damage %v", size, report.Damaged)
			}
		}
		run(t, dir, Options{}, func(c *Cache) { expectSound(t, c) })
	}
}

func TestEveryByteFlipped(t *testing.T) {
	s, dir := newSample(t), t.TempDir()
	for at := range len(s.log) {
		log := bytes.Clone(s.log)
		log[at] ^= []byte{0x01, 0x80, 0xff}[at%3]
		report := s.survives(t, dir, log, func(n int) bool { return s.from[n] <= at && at < s.to[n] })
		if d := report.Damaged; len(d) != 1 || int64(at) < d[0].Offset || int64(at) >= d[0].Offset+d[0].Bytes || d[0].File != filepath.Join(dir, logName) {
			t.Fatalf("byte %d: damage %v", at, d)
		}
	}
}

func TestRecordsAreFoundAfterLongDamage(t *testing.T) {
	// The next record's magic number falls on each side of the end of a read.
	for size := longRead - 2*headerSize - 4; size < longRead+4; size++ {
		log := logOf(
			plainRecord(kindData, id{programs, key(0)}, usage{}, nil),
			plainRecord(kindData, id{programs, key(1)}, usage{}, make([]byte, size)),
			dataRecord(id{programs, key(2)}, usage{}, text(2)))
		log[len(signature)+headerSize] = 0
		run(t, "", inMemory(log), func(c *Cache) { expect(t, c, programs, 2, text(2)) })
	}
}

func TestLogOverwrittenWhileOpen(t *testing.T) {
	dir := filled(t, programs, 1, 2)
	run(t, dir, Options{}, func(c *Cache) {
		writeFile(t, dir, logName, logBytes(t, filled(t, programs, 3, 4, 5, 6)))
		expect(t, c, programs, 1, nil)
		expect(t, c, programs, 3, text(3))
		check(t, os.Truncate(filepath.Join(dir, logName), 40))
		c.Put(programs, key(3), text(3))
	})
	c := open(t, dir, Options{})
	expect(t, c, programs, 3, text(3))
	expectSound(t, c)
}

// boasts returns logs whose checksums are right and whose sizes are lies.
func boasts() [][]byte {
	name := id{programs, key(0)}
	long := plainRecord(kindData, name, usage{}, []byte("short"))
	long.stored, long.raw = MaxRecordBytes, MaxRecordBytes
	expands := dataRecord(name, usage{}, text(0))
	expands.raw = MaxRecordBytes
	logs := [][]byte{logOf(long), logOf(expands)}
	for _, frame := range []string{
		"\x28\xb5\x2f\xfd\xa0\x00\x00\x00\x10\x09\x00\x00x", // 256 MiB of content
		"\x28\xb5\x2f\xfd\x00\x90\x09\x00\x00x",             // a 256 MiB window
	} {
		for _, raw := range []uint32{100, MaxRecordBytes} {
			r := plainRecord(kindData, name, usage{}, []byte(frame))
			r.codec, r.raw = codecZstd, raw
			logs = append(logs, logOf(r))
		}
	}
	return logs
}

func TestHugeClaimsAllocateNothing(t *testing.T) {
	for i, log := range boasts() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		c := open(t, "", inMemory(log))
		expect(t, c, programs, 0, nil)
		runtime.ReadMemStats(&after)
		if n := after.TotalAlloc - before.TotalAlloc; n > 4<<20 {
			t.Errorf("log %d: %d bytes were allocated", i, n)
		}
		if report, err := c.Verify(t.Context()); err != nil || len(report.Damaged) != 1 {
			t.Errorf("log %d: %+v, %v", i, report, err)
		}
	}
}

func inMemory(log []byte) Options {
	return Options{Shipped: []fs.FS{fstest.MapFS{logName: {Data: log}}}}
}

// reseal puts right the checksums of all that looks like a record, so that the
// fuzzer gets past them.
func reseal(log []byte) []byte {
	log = bytes.Clone(log)
	for at := len(log) - headerSize; at >= 0; at-- {
		b := log[at:]
		if string(b[:4]) != recordMagic {
			continue
		}
		if end := headerSize + int64(le.Uint32(b[24:])); end <= int64(len(b)) {
			le.PutUint64(b[44:], xxh3.Hash(b[headerSize:end]))
		}
		le.PutUint64(b[52:], xxh3.HashSeed(b[:52], uint64(at)))
	}
	return log
}

func FuzzLog(f *testing.F) {
	for _, log := range append(boasts(), newSample(f).log, logBytes(f, fixtureDir), nil) {
		f.Add(log, false)
		f.Add(log, true)
	}
	f.Fuzz(func(t *testing.T, log []byte, resealed bool) {
		if resealed {
			log = reseal(log)
		}
		c := open(t, "", inMemory(log))
		report, err := c.Verify(t.Context())
		check(t, err)
		listed, readable := c.Info().Shipped[0].Records, 0
		for name := range c.logs[1].entries {
			if c.Has(name.layer, name.key) {
				readable++
			}
		}
		if readable > report.Records || len(c.Requests()) > listed || len(report.Damaged) == 0 && readable != listed {
			t.Fatalf("%d records are listed and %d readable, but the report is %+v", listed, readable, report)
		}
	})
}
