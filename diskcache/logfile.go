package diskcache

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// maxBufferedLog bounds a shipped log that has to be held in memory.
const maxBufferedLog = 512 << 20

// logFile is an open log and its index.
type logFile struct {
	name string // for messages
	dir  string // the folder to follow as it changes; "" for a log that is read once

	mu     sync.RWMutex
	file   fs.File // nil while there is none
	r      io.ReaderAt
	stat   fs.FileInfo
	size   int64
	closed bool
	index
}

// followLog returns the log of a folder, empty until it is refreshed.
func followLog(dir string) *logFile {
	return &logFile{name: filepath.Join(dir, logName), dir: dir}
}

// readLog opens and indexes the log at the root of fsys, which where names.
func readLog(fsys fs.FS, where string) (*logFile, error) {
	l := &logFile{name: filepath.Join(where, logName)}
	stat, err := fs.Stat(fsys, logName)
	switch {
	case errors.Is(err, fs.ErrPermission):
	case err != nil || !stat.Mode().IsRegular():
		if err = checkVersion(fsys); err == nil {
			err = fmt.Errorf("%w: it has no file %s", ErrNotCache, logName)
		}
	default:
		err = l.readFrom(fsys)
	}
	if err != nil {
		l.close()
		return nil, fmt.Errorf("cache %q: %w", where, err)
	}
	return l, nil
}

// readFolder is readLog for a folder on disk.
func readFolder(dir string) (*logFile, error) {
	if dir == "" {
		return nil, fmt.Errorf("cache %q: %w", dir, ErrNotCache)
	}
	return readLog(os.DirFS(dir), dir)
}

func (l *logFile) readFrom(fsys fs.FS) error {
	file, err := fsys.Open(logName)
	if err != nil {
		return err
	}
	l.file = file
	if l.stat, err = file.Stat(); err != nil {
		return err
	}
	if r, ok := file.(io.ReaderAt); ok {
		l.r, l.size = r, l.stat.Size()
	} else {
		b, err := io.ReadAll(io.LimitReader(file, maxBufferedLog+1))
		if len(b) > maxBufferedLog {
			return fmt.Errorf("%w: over %d bytes, in a file system with no random access", ErrTooLarge, maxBufferedLog)
		}
		// An archive's checksum fails for one bad byte; ours tell which record has it.
		if err != nil && len(b) == 0 {
			return err
		}
		l.r, l.size = bytes.NewReader(b), int64(len(b))
	}
	return l.extend(l.r, l.size)
}

// checkVersion fails if a folder holds the log of a later format.
func checkVersion(fsys fs.FS) error {
	files, _ := fs.ReadDir(fsys, ".") // what cannot be listed fails when it is used
	for _, f := range files {
		digits, prefixed := strings.CutPrefix(f.Name(), "kiln-v")
		digits, suffixed := strings.CutSuffix(digits, ".cache")
		if v, err := strconv.Atoi(digits); prefixed && suffixed && err == nil && v > FormatVersion {
			return fmt.Errorf("%w: version %d, and this release knows %d", ErrNewerFormat, v, FormatVersion)
		}
	}
	return nil
}

// refresh catches up with other processes. It costs one stat if none wrote.
func (l *logFile) refresh() error {
	if l.dir == "" {
		return nil
	}
	stat, err := os.Stat(l.name)
	l.mu.RLock()
	same := err == nil && l.file != nil && os.SameFile(stat, l.stat) &&
		stat.Size() == l.size && stat.ModTime().Equal(l.stat.ModTime())
	l.mu.RUnlock()
	if same {
		return nil
	}
	return l.catchUp()
}

// catchUp indexes what was appended to the log, or the log that replaced it.
func (l *logFile) catchUp() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return fs.ErrClosed
	}
	stat, err := os.Stat(l.name)
	if err != nil || l.file == nil || !os.SameFile(stat, l.stat) {
		l.forget()
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		file, err := openInFolder(l.dir, logName, os.O_RDONLY)
		if err != nil {
			return err
		}
		l.file, l.r = file, file
	}
	if stat, err = l.file.Stat(); err != nil {
		l.forget()
		return err
	}
	l.stat, l.size = stat, stat.Size()
	return l.extend(l.r, l.size)
}

// get returns a key's data. With none, k says whether the log dropped the key.
func (l *logFile) get(name id) (data []byte, k kind, err error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	e := l.entries[name]
	if e.kind != kindData {
		return nil, e.kind, nil
	}
	if _, data, err = (item{name, e}).load(l.r); err != nil {
		return nil, 0, fmt.Errorf("%q at offset %d: %w", l.name, e.offset, err)
	}
	return data, kindData, nil
}

// holds reports whether the log has an intact record for a key.
func (l *logFile) holds(name id) bool {
	_, k, _ := l.get(name)
	return k == kindData
}

// extent returns where the last whole record ends, and where the file does.
func (l *logFile) extent() (end, size int64) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.end, l.size
}

// signed reports whether the file begins with the signature.
func (l *logFile) signed() bool {
	var b [len(signature)]byte
	n, _ := l.r.ReadAt(b[:], 0)
	return string(b[:n]) == signature
}

// foreign reports whether nothing but its name makes the file a log.
func (l *logFile) foreign() bool { return l.size > 0 && l.end == 0 && !l.signed() }

// isFile reports whether stat describes this log's file.
func (l *logFile) isFile(stat fs.FileInfo) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.file != nil && os.SameFile(l.stat, stat)
}

func (l *logFile) forget() {
	if l.file != nil {
		_ = l.file.Close() // it was only read
	}
	l.file, l.r, l.stat, l.size, l.index = nil, nil, nil, 0, index{}
}

func (l *logFile) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forget()
	l.closed = true
}
