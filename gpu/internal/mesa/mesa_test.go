//go:build unix

package mesa

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyABusyCacheThreadIsWriting(t *testing.T) {
	for stat, want := range map[string]bool{
		"8 (viewer:disk$0) R 1 2": true,
		"8 (a) S (b:disk$3) D 1":  true,
		"8 (viewer:disk$0) S 1 2": false,
		"8 (llvmpipe-0) R 1 2":    false,
		"8 (viewer:disk$0)":       false,
		"":                        false,
	} {
		tasks := t.TempDir()
		write(t, tasks+"/7/stat", "7 (viewer) R 1 2")
		write(t, tasks+"/8/stat", stat)
		if got := findWriter(tasks) != ""; got != want {
			t.Errorf("%q: writing is %t", stat, got)
		}
	}
}

func TestAwaitIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for looks, want := range map[string]time.Duration{"..": 0, "bb..": 2 * pollInterval, ".b.b..": 2 * pollInterval, "": time.Second} {
			start, rest := time.Now(), looks
			awaitIdle(func() bool { // busy for good once the looks run out
				busy := rest == "" || rest[0] == 'b'
				rest = rest[min(1, len(rest)):]
				return busy
			}, time.Second)
			if slept := time.Since(start); slept != want || rest != "" {
				t.Errorf("%q: slept %v on the fake clock, and left %q", looks, slept, rest)
			}
		}
	})
}

func TestCacheFolders(t *testing.T) {
	root := t.TempDir()
	t.Setenv("MESA_SHADER_CACHE_DISABLE", "false")
	t.Setenv("MESA_SHADER_CACHE_DIR", root)
	if CacheUsable() {
		t.Error("usable before Mesa made its folder")
	}
	database := root + "/mesa_shader_cache_db/part0/mesa_cache.db"
	write(t, database, "one")
	stamp := cacheStamp()
	write(t, database, "ONE")
	if !CacheUsable() || cacheStamp() != stamp {
		t.Error("want a usable cache whose stamp ignores a change in place")
	}
	if write(t, database, "one two"); cacheStamp() == stamp {
		t.Error("the stamp ignored a new entry")
	}
	t.Setenv("MESA_SHADER_CACHE_DISABLE", "TRUE")
	if CacheUsable() {
		t.Error("usable though disabled")
	}
}
