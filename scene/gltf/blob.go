package gltf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/zeebo/xxh3"
)

// blob is a run of bytes, in memory or in a file. A file is open only while it
// is being read, so a model holds no descriptors. Any goroutine may read one.
type blob struct {
	memory       []byte
	file         *file
	offset, size int
}

// file is a file as it was when first seen.
type file struct {
	fsys     fs.FS
	name     string
	size     int64
	modified time.Time
}

func memoryBlob(data []byte) blob { return blob{memory: data, size: len(data)} }

// fileBlob returns the whole of a regular file.
func fileBlob(fsys fs.FS, name string) (blob, error) {
	info, err := fs.Stat(fsys, name) // before Open, which waits for ever on a pipe
	switch {
	case err != nil:
		return blob{}, withoutPath(err)
	case info.IsDir():
		return blob{}, errors.New("is a folder")
	case !info.Mode().IsRegular():
		return blob{}, errors.New("is not a regular file")
	}
	f, err := fsys.Open(name)
	if err != nil {
		return blob{}, withoutPath(err)
	}
	defer f.Close() //nolint:errcheck // only read
	if _, seekable := f.(io.Seeker); !seekable {
		// Each part of, say, a zip entry would cost a read from its start.
		data, err := io.ReadAll(io.LimitReader(f, info.Size()))
		return memoryBlob(data), withoutPath(err)
	}
	return blob{file: &file{fsys, name, info.Size(), info.ModTime()}, size: int(info.Size())}, nil
}

// withoutPath drops the unquoted path from an error whose message will name the file anyway.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// slice returns a part that lies within b.
func (b blob) slice(offset, size int) blob {
	b.offset, b.size = b.offset+offset, size
	return b
}

// use calls f with a reader of the bytes.
func (b blob) use(f func(io.Reader) error) error {
	if b.file == nil {
		return f(bytes.NewReader(b.memory[b.offset:][:b.size]))
	}
	opened, err := b.file.fsys.Open(b.file.name)
	if err != nil {
		return fmt.Errorf("%q: %w", b.file.name, withoutPath(err))
	}
	defer opened.Close() //nolint:errcheck // only read
	info, err := opened.Stat()
	if err != nil {
		return err
	}
	seeker, seekable := opened.(io.Seeker)
	if !seekable || info.Size() != b.file.size || !info.ModTime().Equal(b.file.modified) {
		return fmt.Errorf("%q has changed since the model was opened; load it again", b.file.name)
	}
	if _, err := seeker.Seek(int64(b.offset), io.SeekStart); err != nil {
		return err
	}
	return f(io.LimitReader(opened, int64(b.size)))
}

// read returns the bytes, which the caller must not change.
func (b blob) read() ([]byte, error) {
	if b.file == nil {
		return b.memory[b.offset:][:b.size], nil
	}
	data := make([]byte, b.size)
	return data, b.use(func(r io.Reader) error {
		_, err := io.ReadFull(r, data)
		return err
	})
}

// fingerprint hashes the bytes, since an edit may keep a file's size and time.
func (b blob) fingerprint() (string, error) {
	hash := xxh3.New()
	err := b.use(func(r io.Reader) error {
		_, err := io.Copy(hash, r)
		return err
	})
	return fmt.Sprintf("glTF image %x", hash.Sum128().Bytes()), err
}

// head returns enough of the start to tell what the bytes are.
func (b blob) head() ([]byte, error) { return b.slice(0, min(b.size, 256)).read() }
