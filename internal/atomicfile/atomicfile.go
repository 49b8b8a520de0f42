// Package atomicfile writes files whole or not at all.
package atomicfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// maxLinks is Linux's limit on a chain of links.
const maxLinks = 40

// Write is [WriteBytes] for what fill writes. If fill fails, the old file stays.
func Write(file string, fill func(io.Writer) error) error {
	var data bytes.Buffer
	if err := fill(&data); err != nil {
		return fmt.Errorf("writing %q: %w", file, err)
	}
	return WriteBytes(file, data.Bytes())
}

// WriteBytes replaces a file, and keeps its permissions. A link is followed. A
// device, a pipe and the file that standard output goes to are written in place,
// as is every file on Windows.
func WriteBytes(file string, data []byte) error {
	if err := write(file, data); err != nil {
		// The cause alone, since the path would repeat the user's or be a temporary one.
		return fmt.Errorf("writing %q: %w", file, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

func write(file string, data []byte) error {
	switch old, err := os.Stat(file); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err == nil && isStdout(old):
		_, err := os.Stdout.Write(data)
		return err
	case err == nil && !old.Mode().IsRegular():
		return os.WriteFile(file, data, 0)
	}
	return replace(follow(file), data)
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
