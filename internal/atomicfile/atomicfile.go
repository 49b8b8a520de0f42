// Package atomicfile writes files whole or not at all.
package atomicfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// maxLinks is Linux's limit on a chain of links.
const maxLinks = 40

// Write replaces a file with what fill writes. If anything fails, the old file
// stays. A link is followed. A device, a pipe and the file that standard output
// goes to are written in place. It does not wait for the disk.
func Write(file string, fill func(io.Writer) error) error {
	if err := write(file, fill); err != nil {
		return fmt.Errorf("writing %q: %w", file, err)
	}
	return nil
}

func write(file string, fill func(io.Writer) error) error {
	old, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return replace(follow(file), nil, fill)
	case err != nil:
		return withoutPath(err, file)
	case isStdout(old):
		return buffered(os.Stdout, fill)
	case old.Mode().IsRegular():
		return replace(follow(file), old, fill)
	}
	f, err := os.OpenFile(file, os.O_WRONLY, 0)
	if err != nil {
		return withoutPath(err, file)
	}
	return cmp.Or(withoutPath(buffered(f, fill), file), withoutPath(f.Close(), file))
}

// isStdout catches /dev/stdout under a shell's >>, where a new file would lose the old text.
func isStdout(info fs.FileInfo) bool {
	stdout, err := os.Stdout.Stat()
	return err == nil && os.SameFile(info, stdout)
}

// follow returns where a link leads, even if nothing is there yet. Paths are not
// cleaned, since ".." means something else after a link.
func follow(file string) string {
	for range maxLinks {
		target, err := os.Readlink(file)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.Split(file)
			target = folder + target
		}
		file = target
	}
	return file
}

// replace gives the new file the permissions of old, unless that is nil.
func replace(file string, old fs.FileInfo, fill func(io.Writer) error) error {
	folder, _ := filepath.Split(file)
	temporary := fmt.Sprintf("%s.kiln-%016x.tmp", folder, rand.Uint64())
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return withoutPath(err, temporary)
	}
	// Deferred, since fill may panic. After a success both fail, harmlessly.
	defer func() {
		_ = f.Close()
		_ = os.Remove(temporary)
	}()
	if old != nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if err := cmp.Or(buffered(f, fill), f.Close()); err != nil {
		return withoutPath(err, temporary)
	}
	return withoutPath(os.Rename(temporary, file), temporary)
}

func buffered(w io.Writer, fill func(io.Writer) error) error {
	buffer := bufio.NewWriter(w)
	if err := fill(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// withoutPath strips a path that would only repeat the user's, or confuse them.
func withoutPath(err error, path string) error {
	var pathErr *fs.PathError
	var linkErr *os.LinkError
	switch {
	case errors.As(err, &pathErr) && pathErr.Path == path:
		return pathErr.Err
	case errors.As(err, &linkErr) && linkErr.Old == path:
		return linkErr.Err
	}
	return err
}

// WriteBytes is Write for data that is at hand.
func WriteBytes(file string, data []byte) error {
	return Write(file, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
