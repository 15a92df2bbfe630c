package jetstream

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

const (
	formatVersion = "1"

	headerFormat = "Orbpipe-Format"
	headerInput  = "Orbpipe-Input"
	headerLoose  = "Orbpipe-Loose"
	headerPieces = "Orbpipe-Pieces"

	// timeToken stands in a subject for the id of a message that is only a time mark, and harmless if repeated.
	timeToken = "time"
	// drainToken starts the subjects of the messages that ask a group to end its windows.
	drainToken = "drain"

	maxPayloadBytes = 1 << 20
	headerRoom      = 2 << 10
	maxOriginBytes  = 300
)

// message is what a stream stores under one sequence number: CSV with a header, and only whole tracklets.
type message struct {
	stream, subject string
	sequence        uint64
	stored          time.Time
	header          nats.Header
	body            []byte
	// fault is why the message cannot be read.
	fault error
}

// digest hashes some texts into an id.
func digest(parts ...string) string { return digestBytes(fmt.Appendf(nil, "%q", parts)) }

func digestBytes(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:16])
}

// newHeader names the input that some rows came from, and says whether they may be parts of tracklets.
func newHeader(origin string, loose bool) nats.Header {
	header := nats.Header{headerFormat: {formatVersion}}
	if origin != "" {
		header.Set(headerInput, url.PathEscape(origin[max(0, len(origin)-maxOriginBytes):]))
	}
	if loose {
		header.Set(headerLoose, "true")
	}
	return header
}

// publishOnce stores a body of any size under a subject that ends in its id, and gives false if the
// stream has it already. The server refuses a second message on the subject, however late that comes,
// whereas it remembers a Nats-Msg-Id only for the duplicate window.
func (c *client) publishOnce(ctx context.Context, subject string, header nats.Header, body []byte) (fresh bool, err error) {
	// The pieces go first, so that no reader ever sees a part of the whole.
	if room := c.maxBodyBytes(); len(body) > room {
		name, count := digest(subject, strconv.Itoa(room), digestBytes(body)), 0
		for ; len(body) > room; body, count = body[room:], count+1 {
			piece := &nats.Msg{Subject: c.pieceSubject(name, count), Header: newHeader("", false), Data: body[:room]}
			if _, err := c.publish(ctx, piece, js.WithExpectLastSequencePerSubject(0)); err != nil {
				return false, err
			}
		}
		header.Set(headerPieces, fmt.Sprint(name, " ", count))
	}
	return c.publish(ctx, &nats.Msg{Subject: subject, Header: header, Data: body}, js.WithExpectLastSequencePerSubject(0))
}

func (c *client) pieceSubject(name string, i int) string {
	return c.subject("pieces", name, strconv.Itoa(i))
}

// encode replaces a body with some rows.
func encode(body *bytes.Buffer, schema pipe.Schema, rows *pipe.Batch) error {
	body.Reset()
	writer := formats.NewWire(body, schema)
	return cmp.Or(writer.Write(rows), writer.Close())
}

// maxBodyBytes gives the most bytes that one message can hold.
func (c *client) maxBodyBytes() int {
	room := maxPayloadBytes
	for _, limit := range [...]int{int(c.conn.MaxPayload()), int(c.stream.CachedInfo().Config.MaxMsgSize)} {
		if limit > 0 {
			room = min(room, limit)
		}
	}
	return max(room-headerRoom, room/2)
}

// publishNote stores a small body, with no guard against storing it twice.
func (c *client) publishNote(ctx context.Context, subject string, body []byte) error {
	_, err := c.publish(ctx, &nats.Msg{Subject: subject, Header: newHeader("", false), Data: body})
	return err
}

func (c *client) publish(ctx context.Context, m *nats.Msg, options ...js.PublishOpt) (fresh bool, err error) {
	attempts := 0
	err = c.retry(ctx, "write", func(ctx context.Context) error {
		attempts++
		_, err := c.api.PublishMsg(ctx, m, append(options, js.WithRetryAttempts(0))...)
		fresh = err == nil
		if codeOf(err) == js.JSErrCodeStreamWrongLastSequence {
			fresh = attempts > 1 // an earlier attempt stored it, and only the answer was lost
			return nil
		}
		return err
	})
	return fresh, err
}

// reassemble checks a message's format, and puts its pieces before its body. Damage to the message is recorded as its
// fault, and is not returned.
func (c *client) reassemble(ctx context.Context, m *message) error {
	switch version := m.header.Get(headerFormat); version {
	case formatVersion:
	case "":
		m.fault = fmt.Errorf("%s: it has no header %s", m.place(), headerFormat)
		return nil
	default:
		return fmt.Errorf("%s has the format %q, but this orbpipe reads only format %s; use a later one",
			m.place(), version, formatVersion)
	}
	pieces := m.header.Get(headerPieces)
	if pieces == "" {
		return nil
	}
	name, number, _ := strings.Cut(pieces, " ")
	count, err := strconv.Atoi(number)
	if err != nil || count < 1 || !validName.MatchString(name) {
		m.fault = fmt.Errorf("%s: its header %s is damaged", m.place(), headerPieces)
		return nil
	}
	var parts [][]byte
	for i := range count {
		piece, err := c.latest(ctx, c.pieceSubject(name, i))
		if err != nil {
			return err
		} else if piece == nil {
			m.fault = fmt.Errorf("%s: its piece %d is not in the stream", m.place(), i)
			return nil
		}
		parts = append(parts, piece.body)
	}
	m.body = slices.Concat(append(parts, m.body)...)
	return nil
}

// place names the message in errors, as the path of its URL.
func (m *message) place() string { return fmt.Sprintf("%s/%d", m.stream, m.sequence) }

// origin gives the name of the input that the rows first came from.
func (m *message) origin() string {
	name, _ := url.PathUnescape(m.header.Get(headerInput)) // a damaged name gives ""
	return name
}

func (m *message) isLoose() bool { return m.header.Get(headerLoose) != "" }

func (m *message) isTimeMark() bool { return strings.HasSuffix(m.subject, "."+timeToken) }

func (m *message) isDrain() bool {
	return strings.HasPrefix(m.subject, Address{Stream: m.stream}.subject(drainToken, ""))
}

// input describes the message as an input of a group. The id includes the time of storing, so it differs in a stream
// that was deleted and made again.
func (m *message) input(group string) *pipe.Input {
	id := digest(m.subject, group, fmt.Sprint(m.sequence, m.stored.UnixNano()))
	return &pipe.Input{Name: fmt.Sprintf("%s-%012d-%s.csv", m.stream, m.sequence, id[:8]), ID: id, Fragment: m.isLoose()}
}

// send passes the rows to a feed, and gives the time mark that follows them, if there is one. The horizon may be nil.
func (m *message) send(
	feed *pipe.Feed, options formats.ReadOptions, horizon *input.Horizon,
) (reached pipe.Mark, err error) {
	if m.fault != nil {
		return reached, m.fault
	}
	err = pipe.Guard(func() error {
		origin := input.FeedOrigin(feed, options)
		origin.Name, origin.Live = m.place(), true // as from a pipe, so that cells stay as they were written
		reader, err := formats.NewReader(bytes.NewReader(m.body), origin)
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("%s: it is empty", m.place())
		} else if err != nil {
			return err
		}
		if err := feed.Open(reader.Schema(), pipe.Place{File: origin.Name}); err != nil {
			return err
		}
		if horizon != nil {
			reader = horizon.Guard(reader, feed.Reject)
		}
		return input.Copy(feed, reader, func(mark pipe.Mark) error {
			if mark.Kind != pipe.TimeMark {
				return nil
			}
			if horizon != nil && !mark.Quiet {
				stamp := pipe.Stamp{Time: mark.Time, Place: pipe.Place{File: origin.Name}}
				if fault := horizon.Admit(reader.Schema(), stamp); fault != nil {
					return fault
				}
			}
			reached = mark
			return nil
		})
	})
	return reached, err
}
