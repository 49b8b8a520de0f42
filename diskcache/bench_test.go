package diskcache

import (
	"fmt"
	"testing"
)

// payload is 1 KiB that compresses to about half.
func payload(n int) []byte { return append(noise(n, 512), make([]byte, 512)...) }

func benchCache(b *testing.B, records int) string {
	dir := b.TempDir()
	run(b, dir, Options{}, func(c *Cache) {
		for n := range records {
			c.Put(requests, key(n), payload(n))
		}
	})
	return dir
}

// Opening is linear if ns/record stays level.
func BenchmarkOpen(b *testing.B) {
	for _, records := range []int{100, 1_000, 10_000, 100_000} {
		b.Run(fmt.Sprint(records), func(b *testing.B) {
			dir := benchCache(b, records)
			b.ReportAllocs()
			for b.Loop() {
				c, err := Open(dir, Options{})
				check(b, err)
				check(b, c.Close())
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*records), "ns/record")
		})
	}
}

// A warm start: open, list, get and put every record, and close.
func BenchmarkWarmRun(b *testing.B) {
	dir := benchCache(b, 256)
	b.ReportAllocs()
	for b.Loop() {
		c, err := Open(dir, Options{})
		check(b, err)
		for _, key := range c.Requests() {
			data, _ := c.Get(requests, key)
			c.Put(requests, key, data)
		}
		check(b, c.Close())
	}
}

// Putting records, until they are written.
func BenchmarkPut(b *testing.B) {
	c := open(b, b.TempDir(), Options{})
	b.ResetTimer()
	for n := range b.N {
		c.Put(programs, key(n), payload(n))
	}
	check(b, c.Flush())
}
