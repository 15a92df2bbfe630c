// Package jetstream reads and writes streams that NATS JetStream keeps, so that the parts of a chain
// can run on different machines. docs/distributed.md gives the message format and the promises.
package jetstream

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"orbpipe/pipe"
)

// Address is a parsed NATS URL. Printing it shows no credentials.
type Address struct {
	servers []string // without credentials
	user    *url.Userinfo
	// Stream is the name of the JetStream stream.
	Stream string
	// Failed chooses the records of the messages that were set aside.
	Failed bool
	// Sequence, unless it is zero, chooses one message.
	Sequence uint64
}

var (
	schemes = regexp.MustCompile(`(^|,)(nats|tls)://`)
	// A name becomes a token of subjects, and the name of a folder on the servers.
	validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,100}$`)
)

// IsURL tells whether a name is meant for NATS.
func IsURL(name string) bool {
	return strings.HasPrefix(name, "nats://") || strings.HasPrefix(name, "tls://")
}

// ParseAddress reads nats://[USER:PASSWORD@]HOST[:PORT][,HOST…]/STREAM. Each host may repeat the scheme and the
// credentials.
func ParseAddress(text string) (Address, error) {
	// The URL is not quoted, since a password may be anywhere in a wrong one.
	malformed := pipe.Usagef("a NATS URL has the form nats://HOST:PORT[,HOST:PORT…]/STREAM, " +
		"with letters, digits, - and _ in the stream's name")
	var a Address
	var lists []string
	for _, part := range schemes.Split(text, -1)[1:] {
		if at := strings.LastIndexByte(part, '@'); at >= 0 {
			a.user, part = parseUser(part[:at]), part[at+1:]
		}
		lists = append(lists, part)
	}
	hosts, path, _ := strings.Cut(strings.Join(lists, ","), "/")
	scheme := "nats://"
	if strings.HasPrefix(text, "tls://") || strings.Contains(text, ",tls://") {
		scheme = "tls://"
	}
	for host := range strings.SplitSeq(hosts, ",") {
		if u, err := url.Parse(scheme + host); err != nil || u.Hostname() == "" || u.Host != host {
			return Address{}, malformed
		}
		a.servers = append(a.servers, scheme+host)
	}
	stream, part, _ := strings.Cut(path, "/")
	a.Stream, a.Failed = stream, part == "failed"
	a.Sequence, _ = strconv.ParseUint(part, 10, 63)
	if !validName.MatchString(stream) || part != "" && !a.Failed && a.Sequence == 0 {
		return Address{}, malformed
	}
	return a, nil
}

func parseUser(text string) *url.Userinfo {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	if name, password, found := strings.Cut(text, ":"); found {
		return url.UserPassword(unescape(name), unescape(password))
	}
	return url.User(unescape(text))
}

// IsWhole tells whether the address is that of a stream, and not of a part of one.
func (a Address) IsWhole() bool { return !a.Failed && a.Sequence == 0 }

// String gives the URL of the stream.
func (a Address) String() string { return strings.Join(a.servers, ",") + "/" + a.Stream }

// subject gives one of the stream's subjects.
func (a Address) subject(tokens ...string) string {
	return "orbpipe." + a.Stream + "." + strings.Join(tokens, ".")
}

func (a Address) rowSubject(partition int, id string) string {
	return a.subject("rows", strconv.Itoa(partition), id)
}

// CheckGroup refuses a name that no group can have.
func CheckGroup(name string) error {
	if !validName.MatchString(name) {
		return pipe.Usagef("--group takes a name of letters, digits, - and _")
	}
	return nil
}
