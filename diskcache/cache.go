package diskcache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/kiln-render/kiln/pso"
)

// DefaultMaxBytes is the cap on a cache's size when none is given.
const DefaultMaxBytes = 1 << 30

// Errors to test for with [errors.Is]. After Close, methods return [fs.ErrClosed].
var (
	ErrReadOnly    = errors.New("not writable")
	ErrNewerFormat = errors.New("written in a newer format")
	ErrNotCache    = errors.New("not a Kiln cache")
	ErrBusy        = errors.New("locked by another process")
	ErrNoRequests  = errors.New("no portable records")
	ErrTooLarge    = errors.New("too large")
)

// Options configure [Open]. The zero value is a writable cache with the default cap.
type Options struct {
	// Shipped are read-only caches beneath this one, searched in order. Each has
	// the cache's files at its root: see [fs.Sub].
	Shipped []fs.FS
	// ShippedDirs names folders to search after Shipped.
	ShippedDirs []string
	// MaxBytes caps the cache's size on disk. Zero means DefaultMaxBytes.
	MaxBytes int64
	// KeepSince also spares from eviction what any process has put or used since
	// then. Processes that share one job pass the time at which it began.
	KeepSince time.Time
	// ReadOnly leaves the folder exactly as it is.
	ReadOnly bool
	// Logger receives warnings. Nil means [slog.Default].
	Logger *slog.Logger
}

// Cache is a folder of records above any number of shipped caches.
type Cache struct {
	dir        string
	maxBytes   int64
	keepSince  time.Time
	logger     *slog.Logger
	unwritable error

	own  *logFile   // empty if there is no folder
	logs []*logFile // own, then the shipped ones

	mu      sync.Mutex
	changed sync.Cond // the queue has shrunk, or the writer has stopped
	used    map[id]struct{}
	failure error // the first failure to save
	closed  bool
	backlog

	warnDamage, warnOverCap sync.Once
	close                   func() error
}

var _ pso.Store = (*Cache)(nil)

// DefaultDir returns the folder "kiln" in the user's cache folder.
func DefaultDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no default cache folder: %w", err)
	}
	return filepath.Join(dir, "kiln"), nil
}

// Open opens the cache in dir, and makes it if need be. With dir "" there are
// only the shipped caches.
//
// A folder that cannot be written, or has a newer format, is a warning: the
// cache goes on read-only, and [Cache.Writable] says why. A shipped cache in a
// newer format is a warning too, but one that is missing is an error.
func Open(dir string, o Options) (*Cache, error) {
	if o.MaxBytes < 0 {
		return nil, fmt.Errorf("cache %q: the size cap %d is negative", dir, o.MaxBytes)
	}
	c := &Cache{dir: dir, maxBytes: o.MaxBytes, keepSince: o.KeepSince, logger: o.Logger, own: &logFile{}, used: map[id]struct{}{}}
	c.changed.L = &c.mu
	c.close = sync.OnceValue(c.shutDown)
	c.backlog = backlog{pending: map[id]*change{}, patience: longPatience}
	if c.maxBytes == 0 {
		c.maxBytes = DefaultMaxBytes
	}
	if c.logger == nil {
		c.logger = slog.Default()
	}
	if dir != "" {
		abs, err := filepath.Abs(dir) // the program may change directory later
		if err != nil {
			return nil, c.wrap(err)
		}
		c.own = followLog(abs)
	}
	c.logs = []*logFile{c.own}
	if err := c.openShipped(o); err != nil {
		closeLogs(c.logs)
		return nil, err
	}
	c.openOwn(o.ReadOnly)
	return c, nil
}

func (c *Cache) openShipped(o Options) error {
	add := func(l *logFile, err error) error {
		if errors.Is(err, ErrNewerFormat) {
			c.logger.Warn("ignoring a shipped cache", "error", err)
			return nil
		}
		if err != nil {
			return fmt.Errorf("shipped %w", err)
		}
		if l.foreign() {
			c.logger.Warn("a shipped cache has no readable record", "file", l.name)
		}
		c.logs = append(c.logs, l)
		return nil
	}
	for i, fsys := range o.Shipped {
		if fsys == nil {
			return fmt.Errorf("shipped cache %d is nil: %w", i, ErrNotCache)
		}
		if err := add(readLog(fsys, fmt.Sprintf("Shipped[%d]", i))); err != nil {
			return err
		}
	}
	for _, dir := range o.ShippedDirs {
		if err := add(readFolder(dir)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cache) openOwn(readOnly bool) {
	var problem error
	switch {
	case c.dir == "":
	case readOnly:
		problem = checkVersion(os.DirFS(c.own.dir))
	default:
		problem = prepareFolder(c.own.dir)
	}
	if err := c.own.refresh(); err != nil && problem == nil {
		problem = fmt.Errorf("%w: %w", ErrReadOnly, err)
	}
	if problem != nil {
		c.unwritable = c.wrap(problem)
		c.logger.Warn("nothing will be saved to the cache", "error", c.unwritable)
	} else if readOnly || c.dir == "" {
		c.unwritable = c.wrap(ErrReadOnly)
	}
}

// Writable returns nil if the cache can save records. Otherwise the error is
// [ErrReadOnly] or [ErrNewerFormat], with the cause.
func (c *Cache) Writable() error {
	if c.isClosed() {
		return c.wrap(fs.ErrClosed)
	}
	return c.unwritable
}

// Close waits for pending writes, saves which records were used, and evicts
// down to the cap, sparing all that this Cache put or used. It returns the first
// failure to save, unless the cache was read-only from the start. Calling it
// again does nothing more.
func (c *Cache) Close() error { return c.close() }

func (c *Cache) shutDown() error {
	defer closeLogs(c.logs)
	c.mu.Lock()
	c.closed = true
	c.changed.Broadcast()
	for c.writing {
		c.changed.Wait()
	}
	failure := c.failure
	c.pending = nil
	c.mu.Unlock()
	if c.unwritable != nil {
		return nil
	}
	// No record is lost if this fails, and the next run tries again.
	if err := c.tidy(); err != nil && failure == nil && !errors.Is(err, ErrBusy) {
		c.logger.Warn("cannot tidy the cache", "error", c.wrap(err))
	}
	return failure
}

// tidy saves this run's uses, and compacts the log if that is due.
func (c *Cache) tidy() error {
	now := time.Now().UnixNano()
	var uses []use
	for name := range c.usedNow() {
		uses = append(uses, use{name, usage{now, 1}})
	}
	if len(uses) == 0 && !c.overgrown() {
		return nil
	}
	return c.own.locked(context.Background(), shortPatience, func() error {
		return errors.Join(c.own.append(useRecords(uses)), c.trim())
	})
}

// begin readies the cache for an operation on all of its records.
func (c *Cache) begin(ctx context.Context) error {
	_ = c.Flush() // an earlier failure to save is not this operation's
	if c.isClosed() {
		return c.wrap(fs.ErrClosed)
	}
	if err := c.own.refresh(); err != nil {
		return c.wrap(err)
	}
	return ctx.Err()
}

func (c *Cache) isClosed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closed
}

func (c *Cache) wrap(err error) error { return fmt.Errorf("cache %q: %w", c.dir, err) }

func closeLogs(logs []*logFile) {
	for _, l := range logs {
		l.close()
	}
}
