package stage

import (
	"os"
	"sync"

	"orbpipe/ops/internal/io/shell"
)

// upstream is what a run learns from the shell pipes that it reads, and passes on to the one that it writes.
type upstream struct {
	mutex       sync.Mutex
	kind        shell.Kind // at least Feed if the chain's own source is one
	most        shell.Kind // that standard output can carry; None if the chain does not write it
	remembering []string   // stages with memory that have not been warned of
}

// Upstream returns the kind of stream that the chain reads from shell pipes, as far as that has shown.
func (p *Plan) Upstream() shell.Kind {
	u := &p.writing.upstream
	u.mutex.Lock()
	defer u.mutex.Unlock()
	return u.kind
}

// Heard takes the kind of a shell pipe that the chain reads. Any goroutine may call it.
func (p *Plan) Heard(kind shell.Kind) {
	u := &p.writing.upstream
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if kind > u.kind {
		u.kind = kind
		shell.Tell(os.Stdout, min(kind, u.most))
		p.warnOfMemory()
	}
}

// remembersAfterPipe notes a stage with memory, which no checkpoint of a source in another process can hold.
func (p *Plan) remembersAfterPipe() {
	u := &p.writing.upstream
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.remembering = append(u.remembering, p.link.Args[0])
	p.warnOfMemory()
}

// warnOfMemory needs the mutex held.
func (p *Plan) warnOfMemory() {
	u := &p.writing.upstream
	if u.kind < shell.Unattended {
		return
	}
	for _, name := range u.remembering {
		p.Log.Warn(name + " starts empty on each run, since a shell pipe parts it from its unattended source: " +
			"its results leave out earlier runs; join the commands with then in place of |")
	}
	u.remembering = nil
}

// IsFeed reports whether the rows that the chain reads count as they come, and not only once their input has ended.
func (p *Plan) IsFeed() bool {
	kind := p.Upstream()
	return kind == shell.Feed || kind == shell.Unattended
}

// tellKind tells the reader of standard output what kind of stream the chain's own source makes.
func (p *Plan) tellKind() {
	u, kind := &p.writing.upstream, shell.Batch
	switch {
	case p.writing.acknowledged:
		kind = shell.UnattendedInputs
	case p.Unattended:
		kind, u.kind = shell.Unattended, shell.Feed
	case p.writing.feed:
		kind, u.kind = shell.Feed, shell.Feed
	}
	if p.hasStream { // it goes out with its marks
		u.most = shell.UnattendedInputs
	} else if p.writing.prints {
		u.most = shell.Unattended
	}
	shell.Tell(os.Stdout, min(kind, u.most))
}
