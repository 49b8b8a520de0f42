// Package atomicfile writes files whole or not at all.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Write replaces a file with what fill writes. If anything fails, the old file
// stays. A link is followed, and a device or a pipe is written in place.
func Write(file string, fill func(io.Writer) error) error {
	if err := write(file, fill); err != nil {
		var pathErr *fs.PathError
		if errors.As(err, &pathErr) {
			err = pathErr.Err // its path is the temporary file's
		}
		return fmt.Errorf("writing %q: %w", file, err)
	}
	return nil
}

func write(file string, fill func(io.Writer) error) error {
	info, err := os.Stat(file)
	existed := err == nil
	if existed && !info.Mode().IsRegular() {
		return writeTo(file, os.O_WRONLY, fill)
	}
	if linked, err := filepath.EvalSymlinks(file); err == nil {
		file = linked
	}
	temporary := filepath.Join(filepath.Dir(file), fmt.Sprintf(".kiln-%016x.tmp", rand.Uint64()))
	err = writeTo(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fill)
	if err == nil && existed {
		err = os.Chmod(temporary, info.Mode().Perm())
	}
	if err == nil {
		err = os.Rename(temporary, file)
	}
	if err != nil {
		_ = os.Remove(temporary) // it may never have been made
	}
	return err
}

func writeTo(file string, flags int, fill func(io.Writer) error) error {
	f, err := os.OpenFile(file, flags, 0o666)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(f)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	return errors.Join(err, f.Close())
}

// WriteBytes is Write for data that is at hand.
func WriteBytes(file string, data []byte) error {
	return Write(file, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
