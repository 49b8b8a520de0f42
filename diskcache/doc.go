// Package diskcache keeps the records of a [pso.Store] on disk between runs.
//
// A cache is a folder with one append-only log of compressed, checksummed
// records. Readers take no lock: they index the record headers when they open
// the log, and check a record each time they read it. Writers append under a
// file lock, so several processes can share a cache. Eviction writes a new log
// and renames it over the old one. Read-only shipped caches can lie beneath.
//
// Every method of [Cache] may be called from any goroutine. The format is
// described in docs/cache.md.
package diskcache
