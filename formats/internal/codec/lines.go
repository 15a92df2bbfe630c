package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// Lines reads text line by line. It takes over the input's bytes.
type Lines struct {
	in *Input
	// Number is that of the line last given, from 1.
	Number int
	// CRLF tells whether the line last given ended in a carriage return.
	CRLF bool

	buffer []byte
	next   int  // where the next line starts
	whole  int  // where the last complete line ends
	keep   bool // lines that were given stay in the buffer, for Return
	err    error
}

// Position is a point between lines.
type Position struct{ offset, number int }

// The buffer grows from a size that suits small files to one that makes few system calls.
const leastRead, mostRead = 32 << 10, 128 << 10

// NewLines starts at line 1.
func NewLines(in *Input) *Lines { return &Lines{in: in} }

// Next gives a line without its end, valid until the next call, or io.EOF.
func (l *Lines) Next() ([]byte, error) {
	if l.next >= l.whole {
		if err := l.fill(); err != nil {
			return nil, err
		}
	}
	line := l.buffer[l.next:l.whole]
	end := bytes.IndexByte(line, '\n')
	l.next += end + 1
	l.Number++
	l.CRLF = end > 0 && line[end-1] == '\r'
	if l.CRLF {
		end--
	}
	return line[:end], nil
}

// Ready tells whether a whole line has been read from the input and not yet given.
func (l *Lines) Ready() bool { return l.next < l.whole }

// Ahead shows, without taking them, as many ready lines as fit in size bytes, with their line ends.
func (l *Lines) Ahead(size int) []byte {
	text := l.buffer[l.next:min(l.whole, l.next+size)]
	return text[:bytes.LastIndexByte(text, '\n')+1]
}

// Skip passes over what Ahead has shown.
func (l *Lines) Skip(size, lines int) { l.next, l.Number = l.next+size, l.Number+lines }

// fill reads until there is a whole line.
func (l *Lines) fill() error {
	if !l.keep {
		l.buffer, l.next, l.whole = l.buffer[:copy(l.buffer, l.buffer[l.next:])], 0, 0
	}
	for l.next >= l.whole {
		have := len(l.buffer)
		switch {
		case have-l.next > MaxLineBytes:
			return l.in.Fault(l.Number+1, errors.New("the line is longer than the limit of 16 MiB"))
		case l.err == nil:
			l.read()
		case !errors.Is(l.err, io.EOF):
			return l.in.Fault(l.Number+1, l.err)
		case have == l.next:
			return io.EOF
		case l.in.EndsLines:
			cut := l.buffer[l.next:]
			l.buffer = l.buffer[:l.next]
			if len(bytes.TrimSpace(cut)) == 0 {
				continue
			}
			if err := l.in.Reject(cut, l.in.Fault(l.Number+1, ErrCutLine)); err != nil {
				return err
			}
		default:
			l.buffer, l.whole = append(l.buffer, '\n'), have+1
		}
	}
	return nil
}

func (l *Lines) read() {
	have, room := len(l.buffer), leastRead
	if l.Number > 1000 {
		room = mostRead
	}
	if cap(l.buffer)-have < room/2 {
		l.buffer = slices.Grow(l.buffer, room)
	}
	var n int
	n, l.err = l.in.Bytes.Read(l.buffer[have:min(cap(l.buffer), have+mostRead)])
	l.buffer = l.buffer[:have+n]
	if last := bytes.LastIndexByte(l.buffer[have:], '\n'); last >= 0 {
		l.whole = have + last + 1
	}
}

// WouldWait tells whether Next might have to wait for live input.
func (l *Lines) WouldWait() bool {
	if l.Ready() || !l.in.Live || l.err != nil {
		return false
	}
	buffered, _ := l.in.Bytes.Peek(l.in.Bytes.Buffered()) // cannot fail: the bytes are there
	return bytes.IndexByte(buffered, '\n') < 0
}

// Keep gives the present position, and holds all lines from here on until Release.
func (l *Lines) Keep() Position {
	l.keep = true
	return Position{l.next, l.Number}
}

// Kept gives the number of bytes between a position and the present one.
func (l *Lines) Kept(from Position) int { return l.next - from.offset }

// Return goes back to a position from Keep.
func (l *Lines) Return(to Position) { l.next, l.Number = to.offset, to.number }

// Release lets go of the lines that have been read, and of all positions.
func (l *Lines) Release() { l.keep = false }

// Forget lets go of the lines that have been read, and of all positions, while later lines are still held.
func (l *Lines) Forget() {
	if l.next >= mostRead {
		l.buffer, l.next, l.whole = l.buffer[:copy(l.buffer, l.buffer[l.next:])], 0, l.whole-l.next
	}
}
