package app

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Printable escapes what a terminal would take for a command. Lines and tabs stay.
func Printable(text string) string {
	var out strings.Builder
	for _, c := range strings.ToValidUTF8(text, "\ufffd") {
		if c == '\n' || c == '\t' || unicode.IsGraphic(c) {
			out.WriteRune(c)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		}
	}
	return out.String()
}

// NewLogger returns a logger that writes lines for people to w.
func (f *Flags) NewLogger(w io.Writer) *slog.Logger {
	handler := &lineHandler{w: w, mu: new(sync.Mutex), level: slog.LevelInfo}
	if f.Verbose {
		handler.level = slog.LevelDebug
	}
	return slog.New(handler)
}

type lineHandler struct {
	w     io.Writer
	mu    *sync.Mutex
	level slog.Level
	attrs []slog.Attr
}

func (h *lineHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }
func (h *lineHandler) WithGroup(string) slog.Handler                    { return h }

func (h *lineHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	with := *h
	with.attrs = slices.Concat(h.attrs, attrs)
	return &with
}

func (h *lineHandler) Handle(_ context.Context, record slog.Record) error {
	line := record.Message
	switch {
	case record.Level >= slog.LevelError:
		line = "error: " + line
	case record.Level >= slog.LevelWarn:
		line = "warning: " + line
	}
	record = record.Clone()
	record.AddAttrs(h.attrs...)
	var details []string
	explanation := ""
	record.Attrs(func(attr slog.Attr) bool {
		switch attr.Value.Kind() {
		case slog.KindAny: // an error, or something else that explains itself
			explanation += ": " + attr.Value.String()
		case slog.KindString:
			details = append(details, fmt.Sprintf("%s %q", attr.Key, attr.Value.String()))
		default:
			details = append(details, fmt.Sprintf("%s %s", attr.Key, attr.Value))
		}
		return true
	})
	if len(details) > 0 {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	_, err := fmt.Fprintln(h.w, Printable(line+explanation))
	return err
}
