package input

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"orbpipe/ops/internal/io/shell"
)

// Host is what a source needs to know of its chain, which is complete only when the source runs.
type Host interface {
	// Written lists the files and folders that the chain writes.
	Written() []string
	// ShowsProgress tells whether a progress bar can be drawn without garbling other output.
	ShowsProgress() bool
	// Heard takes the kind of a shell pipe that is read.
	Heard(kind shell.Kind)
}

const quietBeforeProgress = time.Second

// Progress is a bar on standard error, drawn only on a terminal and once the work has proved long. Nil draws nothing.
type Progress struct {
	total int64
	bytes bool
	start time.Time
	bar   *progressbar.ProgressBar
}

// NewProgress takes the total to be done, which counts bytes or else files.
func NewProgress(host Host, total int64, bytes bool) *Progress {
	if host == nil || total <= 0 || !host.ShowsProgress() || !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return &Progress{total: total, bytes: bytes, start: time.Now()}
}

// Set says how much is done.
func (p *Progress) Set(done int64) {
	if p == nil || time.Since(p.start) < quietBeforeProgress {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(p.total, progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionShowBytes(p.bytes),
			progressbar.OptionShowCount(), progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set64(min(done, p.total)) // a terminal that has gone away is no reason to stop
}

// Clear takes the bar off the screen until the next Set.
func (p *Progress) Clear() {
	if p != nil && p.bar != nil {
		_ = p.bar.Clear()
	}
}
