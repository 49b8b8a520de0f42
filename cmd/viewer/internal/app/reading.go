package app

import (
	"context"
	"log/slog"
)

// Reading is a scene that is being read on another goroutine.
type Reading struct {
	cancel context.CancelFunc
	done   chan struct{}
	source Source
	err    error
}

// ReadAhead starts to read a SCENE argument.
func (f *Flags) ReadAhead(ctx context.Context, name string, log *slog.Logger) *Reading {
	ctx, cancel := context.WithCancel(ctx)
	r := &Reading{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		defer cancel()
		r.source, r.err = f.Read(ctx, name, log, nil)
	}()
	return r
}

// Wait returns the scene.
func (r *Reading) Wait() (Source, error) {
	<-r.done
	return r.source, r.err
}

// Cancel ends the reading, if it has yet to.
func (r *Reading) Cancel() {
	r.cancel()
	<-r.done
}
