// Package socket reads and writes streams over TCP.
package socket

import (
	"net"
	"strings"

	"orbpipe/pipe"
)

// Scheme starts the name of a socket.
const Scheme = "tcp://"

// Address gives the HOST:PORT of tcp://HOST:PORT. Without a host it is loopback.
func Address(url string) (string, error) {
	host, port, err := net.SplitHostPort(strings.TrimSuffix(strings.TrimPrefix(url, Scheme), "/"))
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil || port == "" {
		return "", pipe.Usagef("%s is not of the form tcp://HOST:PORT", url)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}
