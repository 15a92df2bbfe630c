package output

import (
	"errors"
	"io/fs"
	"os"
	"time"
)

// stallTimeout is how long an interrupted run waits for its reader to take the next piece.
const stallTimeout = 2 * time.Second

var errStalled = errors.New("interrupted while the reader of the output was taking none, so the output is cut short")

// stallGuard writes to a pipe, and gives up on a reader that has stalled once the run is interrupted.
// Such a write cannot be cancelled, so it is left behind in a goroutine.
type stallGuard struct {
	to          *os.File
	interrupted <-chan struct{}
	written     chan error
	stalled     bool
}

func isPipe(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0
}

func (g *stallGuard) Write(p []byte) (int, error) {
	if g.stalled {
		return 0, errStalled
	}
	go func() {
		_, err := g.to.Write(p)
		g.written <- err
	}()
	var err error
	select {
	case err = <-g.written:
	case <-g.interrupted:
		select {
		case err = <-g.written:
		case <-time.After(stallTimeout):
			g.stalled, err = true, errStalled
		}
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}
