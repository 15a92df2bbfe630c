package input

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// Files is the source of a list of files, read one after another, or of standard input if the list
// is empty. Its columns are all those that any of the files has. A folder stands for the files in it.
type Files struct {
	Paths   []string
	Options formats.ReadOptions
	Selection
	// Merge reads the files as one input, by time.
	Merge bool
	// Sort does so even if their rows are out of order.
	Sort bool
	// Host may be nil.
	Host Host
}

func (f *Files) paths() []string {
	if len(f.Paths) == 0 {
		return []string{Stdin}
	}
	return f.Paths
}

// Traits implements pipe.Source.
func (f *Files) Traits() pipe.Traits {
	return pipe.Traits{Live: slices.ContainsFunc(f.paths(), isLive)}
}

// Run implements pipe.Source.
func (f *Files) Run(_ context.Context, feed *pipe.Feed) error {
	listed, err := f.list()
	if err != nil {
		return err
	}
	origin := FeedOrigin(feed, f.Options)
	parts, err := readHeaders(listed, origin, f.Host, len(listed) == 1 || f.Merge && !f.Sort)
	defer func() {
		for _, p := range parts {
			p.close()
		}
	}()
	if err != nil || len(parts) == 0 {
		return err
	}
	alone := len(listed) == 1 && listed[0].path == f.paths()[0]
	r := &reading{feed: feed, origin: origin, parts: parts, schema: unite(parts), alone: alone}
	if err := feed.Open(r.schema, pipe.Place{File: parts[0].name}); err != nil {
		return err
	}
	var total int64
	for _, p := range parts {
		total += p.size
	}
	r.progress = NewProgress(f.Host, total, true)
	defer r.progress.Clear()
	switch {
	case f.Sort:
		return r.sorted()
	case f.Merge:
		return merge(feed, parts, r.schema)
	default:
		return r.inTurn()
	}
}

// list gives a part for each file, with the files of a folder in the order of their names.
func (f *Files) list() ([]*part, error) {
	var parts []*part
	for _, path := range f.paths() {
		info, err := os.Stat(path)
		if path == Stdin || err != nil || !info.IsDir() {
			p := &part{path: path, input: path}
			for strings.HasPrefix(p.input, InFolder) {
				p.input = p.input[len(InFolder):]
			}
			if path != Stdin && err == nil {
				p.size = info.Size()
			}
			parts = append(parts, p)
			continue
		}
		found, err := f.listFolder(path)
		if err != nil {
			return nil, err
		}
		parts = append(parts, found...)
	}
	return parts, nil
}

func (f *Files) listFolder(path string) (parts []*part, err error) {
	var written []string
	if f.Host != nil {
		written = f.Host.Written()
	}
	folder, err := NewFolder(path, f.Selection, written)
	if err != nil {
		return nil, err
	}
	folder.Scan(".", Visitor{Fault: func(fault error) { err = fault }, File: func(name string, info fs.FileInfo) {
		p := &part{path: folder.Join(name), input: NameInFolder(name), size: info.Size(), found: true}
		if len(f.Paths) > 1 { // another folder may hold the same name
			p.input = p.path
		}
		if !IsOwnOutput(info) {
			parts = append(parts, p)
		}
	}})
	slices.SortFunc(parts, func(a, b *part) int { return strings.Compare(a.path, b.path) })
	return parts, err
}

// reading is a run of Files once the headers are known.
type reading struct {
	feed     *pipe.Feed
	origin   formats.Origin
	parts    []*part
	schema   pipe.Schema
	alone    bool // one file was named
	progress *Progress
}

func (r *reading) each(use func(*part, formats.Reader) error) error {
	var done int64
	for _, p := range r.parts {
		reader, err := p.open(r.origin, r.schema)
		if err != nil {
			return err
		}
		if r.progress != nil {
			reader = Observe(reader, func(*pipe.Batch) error {
				r.progress.Set(done + p.file.position())
				return nil
			})
		}
		if err := use(p, reader); err != nil {
			return err
		}
		p.close()
		done += p.size
		r.feed.Log().Info("read", "file", p.name)
	}
	return nil
}

func (r *reading) inTurn() error {
	return r.each(func(p *part, reader formats.Reader) error {
		onMark := r.feed.Mark
		if p.found {
			onMark = SkipMark // as in a watched folder, a file is one input whatever it holds
		}
		if err := Copy(r.feed, reader, onMark); err != nil {
			return err
		}
		return r.end(p)
	})
}

func (r *reading) end(p *part) error {
	if p.path == Stdin && r.alone {
		return nil // any ends of inputs were in the stream, as marks
	}
	return r.feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: &pipe.Input{Name: p.input}, Quiet: r.alone})
}

func (r *reading) sorted() error {
	sorter := NewSorter(r.schema, r.feed.Reject)
	defer sorter.Close()
	if err := r.each(func(_ *part, reader formats.Reader) error { return sorter.Add(reader) }); err != nil {
		return err
	}
	if err := Copy(r.feed, sorter.Sorted(), SkipMark); err != nil || !r.alone {
		return err
	}
	return r.end(r.parts[0])
}
