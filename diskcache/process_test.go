package diskcache

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"go.uber.org/goleak"
)

const (
	childEnv  = "KILN_DISKCACHE_TEST_CHILD"
	perWriter = 200
)

// roles are what the test binary can do as a child process.
var roles = map[string]func(c *Cache, arg int) error{
	// Half of a writer's records are also the next writer's.
	"write": func(c *Cache, writer int) error {
		for i := range perWriter {
			n := writer*perWriter/2 + i
			c.Put(programs, key(n), text(n))
			if err := c.Flush(); err != nil {
				return err
			}
		}
		return c.Close()
	},
	"write until killed": func(c *Cache, from int) error {
		for n := from; n < from+1000; n++ {
			c.Put(programs, key(n), noise(n, 200<<10))
			if err := c.Flush(); err != nil {
				return err
			}
			fmt.Println(n)
		}
		return nil
	},
}

func TestMain(m *testing.M) {
	role := os.Getenv(childEnv)
	if role == "" {
		goleak.VerifyTestMain(m)
	}
	arg, _ := strconv.Atoi(os.Args[2])
	c, err := Open(os.Args[1], Options{Logger: quiet})
	if err == nil {
		err = roles[role](c, arg)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func child(t *testing.T, role, dir string, arg int) *exec.Cmd {
	self, err := os.Executable()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), self, dir, strconv.Itoa(arg))
	cmd.Env = append(os.Environ(), childEnv+"="+role, "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	return cmd
}

func TestFourProcessesWriteWhileOnePrunes(t *testing.T) {
	dir := filled(t, programs, -1)
	supervisor, reader := open(t, dir, Options{}), open(t, dir, Options{ReadOnly: true})
	done := make(chan error, 4)
	for writer := range 4 {
		cmd := child(t, "write", dir, writer)
		go func() { done <- cmd.Run() }()
	}
	for len(done) < 4 {
		_, err := supervisor.Prune(t.Context(), PruneOptions{})
		check(t, err)
		expect(t, reader, programs, -1, text(-1))
		expectSound(t, reader)
	}
	check(t, errors.Join(<-done, <-done, <-done, <-done))
	const total = 5 * perWriter / 2
	for n := range total {
		expect(t, supervisor, programs, n, text(n))
	}
	if got := expectSound(t, reader).Records; got != total+1 {
		t.Errorf("%d records were written, want %d", got, total+1)
	}
}

func TestKillMidWrite(t *testing.T) {
	dir := t.TempDir()
	var saved []int
	for round := range 5 {
		cmd := child(t, "write until killed", dir, round*1000)
		out, err := cmd.StdoutPipe()
		check(t, err)
		check(t, cmd.Start())
		for lines, count := bufio.NewScanner(out), 0; lines.Scan(); count++ {
			n, err := strconv.Atoi(lines.Text())
			check(t, err)
			saved = append(saved, n)
			if count == round {
				check(t, cmd.Process.Kill())
			}
		}
		if cmd.Wait() == nil {
			t.Fatal("the child was not killed")
		}
	}
	c := open(t, dir, Options{})
	for _, n := range saved {
		expect(t, c, programs, n, noise(n, 200<<10))
	}
	c.Put(programs, key(-1), text(-1))
	check(t, c.Flush())
	expectSound(t, c)
}

func TestGoroutinesShareACache(t *testing.T) {
	c := open(t, t.TempDir(), Options{})
	var wg sync.WaitGroup
	for g := range 8 {
		wg.Go(func() {
			for i := range 100 {
				n := g*50 + i
				c.Put(requests, key(n), text(n))
				if got, _ := c.Get(requests, key(n)); string(got) != string(text(n)) {
					t.Errorf("record %d is %.20q", n, got)
				}
				if i%50 == g {
					if _, err := c.Prune(t.Context(), PruneOptions{}); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	wg.Wait()
	if got := len(c.Requests()); got != 450 {
		t.Errorf("%d requests", got)
	}
}

func TestStuckLockHolder(t *testing.T) {
	dir := filled(t, programs, 1)
	lock := flock.New(filepath.Join(dir, lockName))
	check(t, lock.Lock())
	c := open(t, dir, Options{})
	c.patience = 0
	expect(t, c, programs, 1, text(1))
	c.Put(programs, key(2), text(2))
	if err := c.Flush(); !errors.Is(err, ErrBusy) {
		t.Errorf("Flush: %v", err)
	}
	check(t, lock.Unlock())
	c.Put(programs, key(2), text(2))
	if err := c.Close(); !errors.Is(err, ErrBusy) {
		t.Errorf("Close: %v", err)
	}
	expect(t, open(t, dir, Options{}), programs, 2, text(2))
}
