// Package progress shows how far a command has come: as a bar on a terminal, and as log lines elsewhere.
package progress

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A Display writes progress and log records to one stream without letting them garble each other.
type Display struct {
	Log *slog.Logger

	mu       sync.Mutex
	out      io.Writer
	terminal bool
	bar      *progressbar.ProgressBar
	stage    string
	lastLine time.Time
}

// linePause keeps a long stage from flooding a log, yet shows that it is alive.
const linePause = 10 * time.Second

// New returns a display that logs as JSON or as plain lines. A quiet one shows warnings and errors only.
func New(out io.Writer, json, quiet bool) *Display {
	d := &Display{out: out}
	level := slog.LevelInfo
	if quiet {
		level = slog.LevelWarn
	}
	if json {
		d.Log = slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level}))
		return d
	}
	file, ok := out.(*os.File)
	d.terminal = ok && !quiet && term.IsTerminal(int(file.Fd()))
	d.Log = slog.New(&plain{display: d, level: level})
	return d
}

// Step reports that a stage has done so much of its total, which is zero where it is not known.
func (d *Display) Step(stage string, done, total int64) {
	d.mu.Lock()
	fresh := stage != d.stage
	d.stage = stage
	if d.terminal {
		d.draw(fresh, done, total)
	}
	due := !d.terminal && (fresh || time.Since(d.lastLine) > linePause)
	if due {
		d.lastLine = time.Now()
	}
	d.mu.Unlock()
	switch {
	case due && fresh:
		d.Log.Info("started", "stage", stage)
	case due:
		d.Log.Info("working", "stage", stage, "done", done, "total", total)
	}
}

func (d *Display) draw(fresh bool, done, total int64) {
	if total <= 0 {
		total = -1 // a spinner
	}
	if fresh || d.bar == nil || d.bar.GetMax64() != total {
		d.erase()
		d.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(d.out), progressbar.OptionSetDescription(d.stage),
			progressbar.OptionThrottle(80*time.Millisecond), progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionClearOnFinish(), progressbar.OptionSpinnerType(14), progressbar.OptionSetWidth(30))
	}
	if total > 0 {
		_ = d.bar.Set64(min(done, total-1)) // a bar that cannot be drawn must not stop the work
	}
}

func (d *Display) erase() {
	if d.bar != nil {
		_ = d.bar.Finish()
		d.bar = nil
	}
}

// Done takes the bar off the screen.
func (d *Display) Done() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.erase()
}

// plain is a slog handler that writes for people: the message, then the attributes.
type plain struct {
	display *Display
	level   slog.Level
	attrs   []slog.Attr
}

func (p *plain) Enabled(_ context.Context, level slog.Level) bool { return level >= p.level }
func (p *plain) WithGroup(string) slog.Handler                    { return p }

func (p *plain) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &plain{p.display, p.level, append(p.attrs[:len(p.attrs):len(p.attrs)], attrs...)}
}

func (p *plain) Handle(_ context.Context, record slog.Record) error {
	var line strings.Builder
	if record.Level >= slog.LevelWarn {
		line.WriteString("warning: ")
	}
	line.WriteString(record.Message)
	record = record.Clone()
	record.AddAttrs(p.attrs...)
	record.Attrs(func(a slog.Attr) bool {
		fmt.Fprintf(&line, " %s=%v", a.Key, a.Value)
		return true
	})
	p.display.mu.Lock()
	defer p.display.mu.Unlock()
	p.display.erase()
	_, err := fmt.Fprintln(p.display.out, line.String())
	return err
}
