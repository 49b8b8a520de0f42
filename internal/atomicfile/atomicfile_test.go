//go:build unix

package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// holds also checks that no temporary file is left.
func holds(t *testing.T, file, want string) {
	t.Helper()
	got, err := os.ReadFile(file)
	left, _ := fs.Glob(os.DirFS("."), ".*")
	if string(got) != want || err != nil || len(left) > 0 {
		t.Errorf("%s holds %q (%v), want %q; temporary files: %q", file, got, err, want, left)
	}
}

func TestReplacingKeepsPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, WriteBytes("a", []byte("old and longer")))
	check(t, os.Chmod("a", 0o600))
	check(t, WriteBytes("a", []byte("new")))
	holds(t, "a", "new")
	if info, err := os.Stat("a"); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestAFailureLeavesTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, WriteBytes("a", []byte("old")))
	err := Write("a", func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<16))
		check(t, err)
		if data, _ := os.ReadFile("a"); string(data) != "old" {
			t.Error("a reader can see a part of the new file")
		}
		_, err = os.Open("input")
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), `writing "a": open input`) {
		t.Errorf("got %v", err)
	}
	holds(t, "a", "old")

	defer func() {
		if recover() == nil {
			t.Error("the panic was lost")
		}
		holds(t, "a", "old")
	}()
	_ = Write("a", func(io.Writer) error { panic("no") })
}

func TestErrorsNameTheUsersFileOnly(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, errors.Join(os.Mkdir("folder", 0o777), os.Symlink("loop", "loop")))
	for file, cause := range map[string]error{"missing/a": syscall.ENOENT, "folder": syscall.EISDIR, "loop": syscall.ELOOP, "": syscall.ENOENT} {
		if err := WriteBytes(file, nil); !errors.Is(err, cause) || err.Error() != `writing "`+file+`": `+cause.Error() {
			t.Errorf("got %v, want %v", err, cause)
		}
	}
}

func TestLinksAreFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, errors.Join(os.Mkdir("links", 0o777), os.Symlink("../target", "links/b"), os.Symlink("links/b", "a")))
	for _, text := range []string{"made", "replaced"} {
		check(t, WriteBytes("a", []byte(text)))
		holds(t, "target", text)
	}
}

func TestAPipeIsWrittenInPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, syscall.Mkfifo("pipe", 0o600))
	written := make(chan error)
	go func() { written <- WriteBytes("pipe", []byte("new")) }()
	holds(t, "pipe", "new")
	check(t, <-written)
}

func TestRedirectedOutputIsAppendedTo(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, WriteBytes("log", []byte("old ")))
	log, err := os.OpenFile("log", os.O_WRONLY|os.O_APPEND, 0)
	check(t, err)
	stdout := os.Stdout
	os.Stdout = log
	err = WriteBytes("log", []byte("new"))
	os.Stdout = stdout
	check(t, errors.Join(err, log.Close()))
	holds(t, "log", "old new")
}
