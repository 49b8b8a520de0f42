package diskcache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Report is the outcome of [Cache.Verify].
type Report struct {
	Records int      `json:"records"` // intact, replaced ones included
	Bytes   int64    `json:"bytes"`   // read
	Damaged []Damage `json:"damaged"`
}

// Damage is a stretch of a cache file that holds no usable record.
type Damage struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Bytes  int64  `json:"bytes"`
	Cause  string `json:"cause"`
}

// String describes the damage in one line.
func (d Damage) String() string {
	return fmt.Sprintf("%q: %d bytes at offset %d: %s", d.File, d.Bytes, d.Offset, d.Cause)
}

// Verify reads every record, shipped ones included, and changes nothing. Damage
// is listed in the report. The error is for a cache that cannot be checked: one
// that is missing, unreadable or in a newer format.
func (c *Cache) Verify(ctx context.Context) (Report, error) {
	report := Report{Damaged: []Damage{}}
	if err := c.begin(ctx); err != nil {
		return report, err
	}
	logs := c.logs[1:]
	if c.dir != "" {
		own, err := c.snapshot(ctx)
		if err != nil {
			return report, err
		}
		defer own.close()
		logs = append([]*logFile{own}, logs...)
	}
	for _, l := range logs {
		if err := l.verify(ctx, &report); err != nil {
			return report, fmt.Errorf("verify %q: %w", l.name, err)
		}
	}
	return report, nil
}

// snapshot opens the folder's log between two writes, so that a record on its
// way is not taken for a torn one.
func (c *Cache) snapshot(ctx context.Context) (*logFile, error) {
	if errors.Is(c.unwritable, ErrNewerFormat) {
		return nil, c.unwritable
	}
	lock := flock.New(filepath.Join(c.own.dir, lockName), flock.SetFlag(os.O_RDONLY))
	// Where there is no lock to be had, there is no writer either.
	if err := acquire(ctx, longPatience, lock.TryRLock); errors.Is(err, ErrBusy) {
		return nil, c.wrap(err)
	}
	defer func() { _ = lock.Unlock() }()
	l := followLog(c.own.dir)
	err := l.catchUp()
	if err == nil && l.file == nil {
		err = fmt.Errorf("%w: it has no file %s", ErrNotCache, logName)
	}
	if err != nil {
		l.close()
		return nil, c.wrap(err)
	}
	return l, nil
}

func (l *logFile) verify(ctx context.Context, report *Report) error {
	l.mu.RLock()
	defer l.mu.RUnlock()
	damaged := func(from, to int64, cause string) {
		if to > from {
			report.Damaged = append(report.Damaged, Damage{l.name, from, to - from, cause})
		}
	}
	report.Bytes += l.size
	s := newScanner(l.r, 0, l.size)
	end := min(s.pos, l.size)
	if l.size > 0 && !l.signed() {
		damaged(0, end, "wrong file signature")
	}
	for ctx.Err() == nil {
		h, offset, ok := s.next()
		if !ok {
			if s.err == nil {
				damaged(end, l.size, "the last record is cut short or has a damaged header")
			}
			return s.err
		}
		damaged(end, offset, "damaged record header")
		end = offset + h.size()
		r, err := readRecord(l.r, offset, h.size())
		if err == nil {
			_, err = r.data()
		}
		switch {
		case errors.Is(err, errDamaged):
			damaged(offset, end, err.Error())
		case err != nil:
			return err
		case h.kind == kindData:
			report.Records++
		}
	}
	return ctx.Err()
}
