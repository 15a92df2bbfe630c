package standalone

import (
	"context"
	"errors"
	"io"
	"os"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/shell"
	"orbpipe/pipe"
)

// fileSource reads the file of this name, or standard input if it is empty.
type fileSource string

func (f fileSource) Traits() pipe.Traits {
	info, err := os.Stdin.Stat()
	if f != "" {
		info, err = os.Stat(string(f))
	}
	return pipe.Traits{Live: err == nil && !info.Mode().IsRegular()}
}

func (f fileSource) Run(_ context.Context, feed *pipe.Feed) error {
	if f == "" {
		return readCSV(feed, shell.NewReader(os.Stdin, tellKind), "(standard input)", f.Traits().Live)
	}
	file, err := os.Open(string(f))
	if err != nil {
		return err
	}
	return errors.Join(readCSV(feed, shell.NewReader(file, tellKind), file.Name(), f.Traits().Live), file.Close())
}

// tellKind passes the kind of a pipe on to the reader of standard output, which gets no marks.
func tellKind(kind shell.Kind) { shell.Tell(os.Stdout, min(kind, shell.Unattended)) }

// readCSV sends a whole input to a feed. Live input can go quiet, so its rows are sent as they come.
func readCSV(feed *pipe.Feed, r io.Reader, name string, live bool) error {
	reader, err := formats.NewReader(r, formats.Origin{Name: name, Live: live, Reject: feed.Reject, Warn: feed.Warn})
	if err == nil {
		err = feed.Open(reader.Schema(), pipe.Place{File: name})
	}
	for err == nil {
		var mark pipe.Mark
		batch := feed.Batch()
		mark, err = reader.Read(batch)
		if err := feed.Send(batch); err != nil {
			return err
		}
		if err == nil && mark.Kind != pipe.NoMark {
			err = feed.Mark(mark)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
