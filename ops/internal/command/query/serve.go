package query

import (
	"context"
	"crypto/tls"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/ops/internal/query/plan"
	"orbpipe/ops/internal/server"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

const tokenVariable = "ORBPIPE_TOKEN"

// Serve is the serve command.
var Serve = stage.Command{
	Name:    "serve",
	Summary: "Take streams and continuous queries over HTTP, with a page to watch them.",
	Help: "It prints its URL, and runs until SIGINT or SIGTERM. Open the URL in a browser, or use curl: PUT a header to /streams/NAME, " +
		"PUT a query to /queries/NAME, POST rows to /streams/NAME, and GET /queries/NAME/results. " +
		"Beyond loopback it needs a token, from --token-file or $" + tokenVariable + ".",
	Examples: []stage.Example{{
		About: "Start a server whose queries can make orbits, register a stream, and stop it",
		Shell: "orbpipe serve --listen 0 --stations testdata/examples/stations.csv > url & " +
			"until [ -s url ]; do sleep 0.1; done; curl -sSf -X PUT -d time,tracklet_id,station,range,azimuth,elevation $(cat url)/streams/radar && kill $! && wait $!",
	}},
	New: func() stage.Stage { return new(serveOptions) },
}

type serveOptions struct {
	Listen    string         `default:"7411" placeholder:"ADDR" help:"HOST:PORT, or a port on loopback; 0 takes a free one (default 7411)."`
	State     string         `default:"orbpipe-serve.json" placeholder:"FILE" help:"Where streams and queries are kept for the next start (default orbpipe-serve.json)."`
	TokenFile string         `placeholder:"FILE" help:"Demand the token in this file of every request."`
	TLSCert   string         `name:"tls-cert" and:"tls" placeholder:"FILE" help:"Serve HTTPS with this certificate chain, in PEM."`
	TLSKey    string         `name:"tls-key" and:"tls" placeholder:"FILE" help:"Its private key."`
	Patience  stage.Duration `default:"10s" placeholder:"D" help:"How long a query of several streams waits for one that has sent nothing yet (default 10s)."`
	Stations  string         `placeholder:"FILE" help:"The sites. With them, queries can call processing iod and processing od."`
	Station   string         `placeholder:"NAME" help:"The station of rows that name none."`

	MaxQueries int            `group:"Limits" default:"64" placeholder:"N" help:"Queries (default 64)."`
	MaxPost    size           `group:"Limits" default:"16MiB" placeholder:"SIZE" help:"One post, packed or unpacked (default 16MiB)."`
	MaxState   size           `group:"Limits" default:"64MiB" placeholder:"SIZE" help:"What one query holds in windows, joins, groups and open tracklets (default 64MiB)."`
	MaxQueue   size           `group:"Limits" default:"128MiB" placeholder:"SIZE" help:"How far a query may fall behind a stream before it is stopped (default 128MiB)."`
	MaxBacklog size           `group:"Limits" default:"64MiB" placeholder:"SIZE" help:"How far a subscriber may fall behind before it is cut off (default 64MiB)."`
	MaxWork    stage.Duration `group:"Limits" default:"60s" placeholder:"D" help:"How long a query may work on one batch of rows before it is stopped (default 60s)."`
}

// size is a flag such as 500000, 16MiB or 1GB.
type size int

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *size) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes == 0 || bytes > math.MaxInt/2 {
		return fmt.Errorf("%q is not a size such as 500KiB, 16MiB or 1GiB", text)
	}
	*s = size(bytes)
	return nil
}

func (o *serveOptions) Build(chain *stage.Plan) error {
	switch {
	case chain.BadRows != "" || chain.Metrics != "" || chain.MetricsListen != "":
		return pipe.Usagef("serve takes no --bad-rows, --metrics or --metrics-listen: /queries and /metrics tell of each query")
	case o.MaxQueries <= 0 || o.MaxWork.Duration <= 0 || o.Patience.Duration < 0 || chain.MetricsEvery.Duration < 0:
		return pipe.Usagef("--max-queries, --max-work, --patience and --metrics-every must be above zero")
	case o.State == "":
		return pipe.Usagef("--state needs the name of a file")
	case o.Station != "" && o.Stations == "":
		return pipe.Usagef("--station needs --stations")
	case o.Stations != "":
		if _, err := (&stations.Flags{Stations: o.Stations, Station: o.Station}).Table(); err != nil {
			return err
		}
		path, err := filepath.Abs(o.Stations)
		if err != nil {
			return fmt.Errorf("--stations: %w", err)
		}
		o.Stations = path
	}
	door, err := o.door()
	if err != nil {
		return err
	}
	settings := server.Settings{
		Env: chain.Env, State: o.State, Patience: o.Patience.Duration, SampleEvery: chain.MetricsEvery.Duration,
		Processing: plan.Flags{Stations: o.Stations, Station: o.Station},
		MaxQueries: o.MaxQueries, MaxPost: int(o.MaxPost), MaxState: int(o.MaxState), MaxQueue: int(o.MaxQueue),
		MaxBacklog: int(o.MaxBacklog), MaxWork: o.MaxWork.Duration,
	}
	chain.Program(func(ctx context.Context) (pipe.Summary, error) {
		return pipe.Summary{}, server.Run(ctx, door, settings, func(url string) { fmt.Println(url) })
	})
	return nil
}

func (o *serveOptions) door() (door server.Door, err error) {
	address := o.Listen
	if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") {
		address = "127.0.0.1:" + port
	}
	if door.Address, err = net.ResolveTCPAddr("tcp", address); err != nil || strings.HasSuffix(address, ":") {
		return door, pipe.Usagef("--listen: %q is neither a port nor a known HOST:PORT", o.Listen)
	}
	if door.Token, err = o.token(); err != nil {
		return door, err
	}
	if door.Token == "" && !door.Address.IP.IsLoopback() {
		return door, pipe.Usagef("%s is not loopback, so the server needs a token: give --token-file or set %s", o.Listen, tokenVariable)
	}
	if o.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(o.TLSCert, o.TLSKey)
		if err != nil {
			return door, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		door.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	return door, nil
}

func (o *serveOptions) token() (string, error) {
	const shortest = 16
	token, from := os.Getenv(tokenVariable), tokenVariable
	if o.TokenFile != "" {
		text, err := os.ReadFile(o.TokenFile)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		token, from = strings.TrimPrefix(string(text), "\ufeff"), o.TokenFile
	} else if token == "" {
		return "", nil
	}
	if token = strings.TrimSpace(token); len(token) < shortest || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", pipe.Usagef("the token in %s must be one word of at least %d ASCII characters, as from openssl rand -hex 24", from, shortest)
	}
	return token, nil
}
