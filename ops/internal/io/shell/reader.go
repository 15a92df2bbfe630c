package shell

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"
)

// ErrCutShort takes the place of io.EOF on a pipe whose writer did not finish.
var ErrCutShort = errors.New("the input is cut short, as an earlier command failed or was killed")

// A stream of no told kind is a Batch, as from cat, until it proves a Feed: by one pause, by the sum of its waits, or
// by its age.
const (
	feedPause = 250 * time.Millisecond
	feedWaits = 2 * time.Second
	feedAge   = time.Minute
)

type reader struct {
	file    *os.File
	heard   func(Kind)
	begun   time.Time // when the first read ended
	waits   time.Duration
	waiting atomic.Bool
	timer   *time.Timer
}

// NewReader reads a file that may be a pipe. Unless heard is nil, it is called with the stream's kind before any bytes
// are given, and again and again, from any goroutine, since the kind may rise. A regular file is returned as it is.
func NewReader(file *os.File, heard func(Kind)) io.Reader {
	if info, err := file.Stat(); err != nil || info.Mode().IsRegular() {
		return file
	}
	if heard == nil {
		heard = func(Kind) {}
	}
	r := &reader{file: file, heard: heard}
	r.timer = time.AfterFunc(feedAge, r.paused)
	r.timer.Stop()
	return r
}

func (r *reader) mode() (mode uint32) {
	withPipe(r.file, func(_ int, own uint32) { mode = own })
	return mode
}

func (r *reader) Read(p []byte) (int, error) {
	start := time.Now()
	if !r.begun.IsZero() {
		r.waiting.Store(true)
		r.timer.Reset(feedPause)
	}
	n, err := r.file.Read(p)
	r.waiting.Store(false)
	r.timer.Stop()
	if r.begun.IsZero() {
		r.begun = time.Now()
	} else {
		r.waits += time.Since(start)
	}
	mode := r.mode()
	r.heard(judge(kindOf(mode), r.waits > feedWaits || time.Since(r.begun) > feedAge))
	if errors.Is(err, io.EOF) && mode&(unfinishedBit|failedBit) != 0 {
		err = ErrCutShort
	}
	return n, err
}

// paused is called while a read waits.
func (r *reader) paused() {
	mode := r.mode()
	if !r.waiting.Load() {
		return
	}
	told := kindOf(mode)
	if told == Batch && mode&unfinishedBit == 0 { // the batch is complete, and something else holds the pipe open
		told = several
	}
	kind := judge(told, true)
	r.heard(kind)
	if kind == Batch {
		r.timer.Reset(feedPause)
	}
}

func judge(told Kind, lingers bool) Kind {
	switch {
	case told != None && told != several:
		return told
	case lingers:
		return Feed
	default:
		return Batch
	}
}
