package watch

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func write(file, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(text), 0o666))
}

// start watches paths. The result waits for a report at which file holds a text.
func start(t *testing.T, file string, paths ...string) (w *Watcher, await func(text string)) {
	seen := make(chan string, 1000)
	w, err := New(slog.New(slog.DiscardHandler), func(got []string) {
		if !slices.Equal(got, paths) {
			t.Errorf("got the paths %q", got)
		}
		data, _ := os.ReadFile(file)
		seen <- string(data)
	})
	check(t, err)
	t.Cleanup(w.Close)
	w.Set(paths)
	return w, func(text string) {
		t.Helper()
		for giveUp := time.After(time.Minute); ; {
			select {
			case got := <-seen:
				if got == text {
					return
				}
			case <-giveUp:
				t.Fatalf("the change to %q was not reported", text)
			}
		}
	}
}

func TestEveryWayOfSavingIsNoticed(t *testing.T) {
	for _, watched := range []string{"tree/folder/a", "tree/folder"} {
		t.Run(watched, func(t *testing.T) {
			t.Chdir(t.TempDir())
			const file = "tree/folder/a"
			check(t, write(file, "first"))
			_, await := start(t, file, watched)
			for _, save := range []struct {
				text string
				do   func(string) error
			}{
				{"renamed over", func(s string) error { return errors.Join(write("new", s), os.Rename("new", file)) }},
				{"moved aside", func(s string) error { return errors.Join(os.Rename(file, file+"~"), write(file, s)) }},
				{"folder swapped", func(s string) error {
					return errors.Join(write("new/a", s), os.Rename("tree/folder", "old"), os.Rename("new", "tree/folder"))
				}},
				{"", func(string) error { return os.RemoveAll("tree") }},
			} {
				check(t, save.do(save.text))
				await(save.text)
				// The watch must have survived.
				check(t, write(file, "after "+save.text))
				await("after " + save.text)
			}
		})
	}
}

func TestALinkIsFollowedWhereverItLeads(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, write("one/a", "first"), write("two/a", "second"), os.Symlink("one/a", "link"))
	_, await := start(t, "link", "link")
	check(t, write("one/a", "edited"))
	await("edited")
	check(t, os.Remove("link"), os.Symlink("two/a", "link"))
	await("second")
	check(t, write("two/a", "edited too"))
	await("edited too")
}

func TestABusyFolderDoesNotPutOffAReportForEver(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, write("folder/a", "first"))
	_, await := start(t, "folder/a", "folder")
	stop := make(chan struct{})
	defer func() { stop <- struct{}{} }()
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(quiet / 10):
				_ = write("folder/log", "noise")
			}
		}
	}()
	check(t, write("folder/a", "edited"))
	await("edited")
}

func TestOtherFilesAreIgnored(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	in := func(name string) string { return filepath.Join(dir, name) }
	check(t, write(in("old/a"), ""), write(in("ab"), ""))
	w, _ := start(t, "", in("old"))
	w.Set([]string{in("ab")})
	for event, want := range map[fsnotify.Event]bool{
		{Name: in("ab"), Op: fsnotify.Write}: true, {Name: in("ab"), Op: fsnotify.Chmod}: false,
		{Name: in("a"), Op: fsnotify.Write}: false, {Name: in("old/a"), Op: fsnotify.Write}: false,
	} {
		if w.concerns(event) != want {
			t.Errorf("%v: want %t", event, want)
		}
	}
	if got := w.events.WatchList(); !slices.Equal(got, []string{dir}) {
		t.Errorf("still watching %q", got)
	}
}
