package diskcache

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockName = "kiln.lock"
	tempName = "kiln-v1.tmp"

	// A process that is suspended with the lock must not hang the others.
	longPatience  = 30 * time.Second
	shortPatience = time.Second
	lockPoll      = 2 * time.Millisecond
)

// openInFolder opens a regular file. It goes through os.Root because on Windows
// only such a handle lets another process replace the file meanwhile.
func openInFolder(dir, name string, flag int) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	if stat, err := root.Stat(name); err == nil && !stat.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return root.OpenFile(name, flag, 0o666)
}

// prepareFolder makes whatever a writable cache lacks. An empty file is a log.
func prepareFolder(dir string) error {
	if err := checkVersion(os.DirFS(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("%w: %w", ErrReadOnly, err)
	}
	for _, f := range []struct {
		name string
		flag int
	}{{logName, os.O_WRONLY}, {lockName, os.O_RDONLY}} {
		file, err := openInFolder(dir, f.name, f.flag|os.O_CREATE)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrReadOnly, err)
		}
		_ = file.Close() // nothing was written
	}
	return nil
}

// acquire polls try, which is a TryLock or a TryRLock.
func acquire(ctx context.Context, patience time.Duration, try func() (bool, error)) error {
	for deadline := time.Now().Add(patience); ctx.Err() == nil; time.Sleep(lockPoll) {
		if ok, err := try(); ok || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w: waited %v for %s", ErrBusy, patience, lockName)
		}
	}
	return ctx.Err()
}

// locked runs f as the folder's only writer, with the index up to date.
func (l *logFile) locked(ctx context.Context, patience time.Duration, f func() error) error {
	if _, err := os.Stat(l.name); err != nil { // the user cleared the cache, or a later release took it over
		if err := prepareFolder(l.dir); err != nil {
			return err
		}
	}
	lock := flock.New(filepath.Join(l.dir, lockName), flock.SetPermissions(0o666))
	if err := acquire(ctx, patience, lock.TryLock); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	_ = os.Remove(filepath.Join(l.dir, tempName)) // left by a process killed while compacting
	if err := l.catchUp(); err != nil {
		return err
	}
	return f()
}

// append adds records to the log. The caller holds the lock, so any bytes after
// the last whole record are from a write that was cut short, and can go.
//
// It does not sync: the checksums find whatever a power cut tears.
func (l *logFile) append(records []record) error {
	if len(records) == 0 {
		return nil
	}
	file, err := openInFolder(l.dir, logName, os.O_WRONLY)
	if err != nil {
		return err
	}
	end, size := l.extent()
	if size > end {
		err = file.Truncate(end)
	}
	if err == nil {
		w := newLogWriter(file, end)
		for _, r := range records {
			if w.write(r) != nil {
				break // flush returns it
			}
		}
		err = w.flush()
	}
	indexed := l.catchUp()
	if end, size := l.extent(); err != nil && indexed == nil && size > end {
		// A full disk has torn a record, which would pass for damage.
		indexed = errors.Join(file.Truncate(end), l.catchUp())
	}
	return errors.Join(err, file.Close(), indexed)
}

// logWriter writes records one after another.
type logWriter struct {
	w      *bufio.Writer // keeps its first error
	offset int64
}

func newLogWriter(w io.WriterAt, offset int64) *logWriter {
	lw := &logWriter{bufio.NewWriterSize(io.NewOffsetWriter(w, offset), 32<<10), offset}
	if offset == 0 {
		_, _ = lw.w.WriteString(signature)
		lw.offset = int64(len(signature))
	}
	return lw
}

func (w *logWriter) write(r record) error {
	_, _ = w.w.Write(r.appendTo(w.w.AvailableBuffer(), w.offset))
	_, err := w.w.Write(r.payload)
	w.offset += r.size()
	return err
}

func (w *logWriter) flush() error { return w.w.Flush() }

// replaceLog gives a folder the log that fill writes, by way of a new file called
// temp, which install puts in the log's place. It returns the log's size.
func replaceLog(dir, temp string, install func(root *os.Root, from, to string) error, fill func(*logWriter) error) (int64, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return 0, err
	}
	defer func() { _ = root.Close() }()
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return 0, err
	}
	if old, err := root.Stat(logName); err == nil {
		_ = file.Chmod(old.Mode() & fs.ModePerm) // not every file system has modes
	}
	w := newLogWriter(file, 0)
	if err = fill(w); err == nil {
		err = errors.Join(w.flush(), file.Sync())
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = install(root, temp, logName)
	}
	if err != nil {
		_ = remove(root, temp)
		return 0, err
	}
	return w.offset, nil
}

// rename is a variable for tests, which have no file system that refuses it.
var rename = (*os.Root).Rename

// renameOrOverwrite replaces a log that is open. Windows renames over such a file
// only on NTFS, so elsewhere it is written over, which needs the folder's lock.
// That is safe too: a reader checks each record, and sees that its index is stale.
func renameOrOverwrite(root *os.Root, from, to string) error {
	if rename(root, from, to) == nil {
		return nil
	}
	source, err := root.Open(from)
	if err != nil {
		return err
	}
	log, err := root.OpenFile(to, os.O_WRONLY, 0)
	if err == nil {
		var size int64
		if size, err = io.Copy(log, source); err == nil {
			err = log.Truncate(size)
		}
		err = errors.Join(err, log.Close())
	}
	return errors.Join(err, source.Close(), remove(root, from))
}

// remove deletes a file by its path, since Root.Remove makes a call that Wine 8 lacks.
func remove(root *os.Root, name string) error { return os.Remove(filepath.Join(root.Name(), name)) }
