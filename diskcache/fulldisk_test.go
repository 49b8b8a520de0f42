//go:build linux || darwin

package diskcache

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"testing"
)

// A limit on file size fails a write part of the way through, as a full disk does.
func init() {
	roles["fill the disk"] = func(c *Cache, _ int) error {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 5*block + block/2, Max: 6 * block}); err != nil {
			return err
		}
		putBlocks(c, programs, 0, 10)
		if err := c.Flush(); !errors.Is(err, syscall.EFBIG) || held(c, programs, 0, 10) != 10 {
			return errors.Join(fmt.Errorf("%d records are held after a failed write", held(c, programs, 0, 10)), err)
		}
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: block, Max: block}); err != nil {
			return err
		}
		if _, err := c.Prune(context.Background(), PruneOptions{}); err == nil || c.Close() == nil {
			return errors.New("Prune or Close hid the failure")
		}
		return nil
	}
}

func TestFullDisk(t *testing.T) {
	dir := t.TempDir()
	check(t, child(t, "fill the disk", dir, 0).Run())
	c := open(t, dir, Options{})
	if kept, all := held(c, programs, 0, 10), files(t, dir); kept != 5 || len(all) != 2 {
		t.Errorf("%d records in %d files", kept, len(all))
	}
	expectSound(t, c)
	putBlocks(c, programs, 0, 10)
	if got := expectSound(t, c).Records; got != 10 {
		t.Errorf("%d records once there was room", got)
	}
}
