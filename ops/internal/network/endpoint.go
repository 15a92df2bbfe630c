package network

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"orbpipe/ops/internal/io/socket"
	"orbpipe/pipe"
)

// Endpoint is the file or the socket that a port reads or an output writes.
type Endpoint struct {
	File    string
	Address string // HOST:PORT
}

// IsStandard tells whether the endpoint is standard input or output.
func (e Endpoint) IsStandard() bool { return e == Endpoint{} }

// ParseEndpoint reads the name of a file, "-" or tcp://HOST:PORT.
func ParseEndpoint(text string) (e Endpoint, err error) {
	if strings.HasPrefix(text, socket.Scheme) {
		e.Address, err = socket.Address(text)
	} else if text != "-" {
		e.File = text
	}
	return e, err
}

// String is the inverse of ParseEndpoint.
func (e Endpoint) String() string {
	if e.Address != "" {
		return socket.Scheme + e.Address
	}
	return cmp.Or(e.File, "-")
}

// SinkCommand gives the orbpipe command that writes to the endpoint. An endless network appends to its files.
func (e Endpoint) SinkCommand(endless bool) []string {
	if e.IsStandard() {
		return []string{"sink"}
	}
	if strings.HasPrefix(e.File, "-") || e.File == "then" {
		e.File = "./" + e.File // or it would be read as a flag, or as the end of the command
	}
	if endless && e.File != "" && !strings.HasPrefix(e.File, "/dev/") {
		return []string{"sink", e.File, "--append"}
	}
	return []string{"sink", e.String()}
}

// Redirect applies the flag --port, which gives other endpoints to ports by their names.
func (n *Network) Redirect(sources map[string]string) (err error) {
	var names []string
	readsStandard := 0
	for _, port := range n.Ports() {
		names = append(names, port.Name)
		if source, given := sources[port.Name]; given {
			if port.Endpoint, err = ParseEndpoint(source); err != nil {
				return err
			}
		}
		if port.IsStandard() {
			readsStandard++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if !slices.Contains(names, name) {
			return pipe.Usagef("--port: there is no port %q%s", name, nearest(name, names))
		}
	}
	if readsStandard > 1 {
		return pipe.Usagef("--port: only one port can read standard input")
	}
	return nil
}
