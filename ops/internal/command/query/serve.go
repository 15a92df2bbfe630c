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

// Serve runs an HTTP server to which clients post streams and continuous queries.
var Serve = stage.Command{
	Name:    "serve",
	Summary: "Take streams and continuous queries over HTTP, with a page to watch them.",
	Help: "It prints its URL, and runs until SIGINT or SIGTERM. Open the URL in a browser, or use curl: PUT a header " +
		"to /streams/NAME, PUT a query to /queries/NAME, POST rows to /streams/NAME, and GET /queries/NAME/results. " +
		"Beyond loopback it needs a token, from --token-file or $" + tokenVariable + ".",
	Examples: []stage.Example{{
		About: "Start a server whose queries can make orbits, register a stream, and stop it",
		Shell: "orbpipe serve --listen 0 --stations" + stationsFile + " > url & until [ -s url ]; do sleep 0.1; done; " +
			"curl -sSf -X PUT -d time,tracklet_id,station,range,azimuth,elevation $(cat url)/streams/radar " +
			"&& kill $! && wait $!",
	}},
	New: func() stage.Stage { return new(serveOptions) },
}

// serveOptions has no placeholder on a flag with a default, so that --help shows the default instead.
type serveOptions struct {
	Listen    string `default:"7411" help:"HOST:PORT, or a port on loopback; 0 takes a free one."`
	State     string `default:"orbpipe-serve.json" help:"The file of streams and queries. Their state is in FILE.checkpoint."`
	TokenFile string `placeholder:"FILE" help:"Demand the token in this file of every request."`
	TLSCert   string `name:"tls-cert" and:"tls" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey    string `name:"tls-key" and:"tls" placeholder:"FILE" help:"Its private key."`
	Stations  string `placeholder:"FILE" help:"The sites. With them, queries can call processing iod and processing od."`
	Station   string `placeholder:"NAME" help:"The station of rows that name none."`

	Patience stage.Duration `default:"10s" help:"How long a query of several streams waits for one with no rows yet."`
	Max      serveLimits    `embed:"" prefix:"max-" group:"Limits"`
}

type serveLimits struct {
	Queries int            `default:"64" help:"The number of queries."`
	Post    byteSize       `default:"16MiB" help:"One post, packed or unpacked."`
	State   byteSize       `default:"64MiB" help:"What one query holds in windows, joins, groups and open tracklets."`
	Queue   byteSize       `default:"128MiB" help:"How far a query may fall behind a stream before it is stopped."`
	Backlog byteSize       `default:"64MiB" help:"How far a subscriber may fall behind before it is cut off."`
	Gap     stage.Duration `default:"366d" help:"How far after a stream's latest time a row may lie."`
	Work    stage.Duration `default:"60s" help:"How long a query may work on one batch of rows before it is stopped."`
}

// byteSize is a flag such as 500000, 16MiB or 1GB.
type byteSize int

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *byteSize) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes == 0 || bytes > math.MaxInt/2 {
		return fmt.Errorf("%q is not a size such as 500KiB, 16MiB or 1GiB", text)
	}
	*s = byteSize(bytes)
	return nil
}

func (o *serveOptions) Build(p *stage.Plan) error {
	switch {
	case p.BadRows != "" || p.Metrics != "" || p.MetricsListen != "":
		return pipe.Usagef("serve takes no --bad-rows, --metrics or --metrics-listen: " +
			"/queries and /metrics tell of each query")
	case o.Max.Queries <= 0 || o.Max.Work.Duration <= 0 || o.Max.Gap.Duration <= 0 ||
		o.Patience.Duration < 0 || p.MetricsEvery.Duration < 0:
		return pipe.Usagef("--max-queries, --max-work, --max-gap, --patience and --metrics-every must be above zero")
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
	endpoint, err := o.endpoint()
	if err != nil {
		return err
	}
	settings := server.Settings{
		Env: p.Env, State: o.State, Patience: o.Patience.Duration, SampleEvery: p.MetricsEvery.Duration,
		Processing: plan.Flags{Stations: o.Stations, Station: o.Station},
		MaxQueries: o.Max.Queries, MaxPost: int(o.Max.Post), MaxState: int(o.Max.State), MaxQueue: int(o.Max.Queue),
		MaxBacklog: int(o.Max.Backlog), MaxWork: o.Max.Work.Duration, MaxGap: o.Max.Gap.Duration,
	}
	p.Program(func(ctx context.Context) (pipe.Summary, error) {
		return pipe.Summary{}, server.Run(ctx, endpoint, settings, func(url string) { fmt.Println(url) })
	})
	return nil
}

func (o *serveOptions) endpoint() (endpoint server.Endpoint, err error) {
	address := o.Listen
	if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") {
		address = "127.0.0.1:" + port
	}
	if endpoint.Address, err = net.ResolveTCPAddr("tcp", address); err != nil || strings.HasSuffix(address, ":") {
		return endpoint, pipe.Usagef("--listen: %q is neither a port nor a known HOST:PORT", o.Listen)
	}
	if endpoint.Token, err = o.token(); err != nil {
		return endpoint, err
	}
	if endpoint.Token == "" && !endpoint.Address.IP.IsLoopback() {
		return endpoint, pipe.Usagef("%s is not loopback, so the server needs a token: give --token-file or set %s",
			o.Listen, tokenVariable)
	}
	if o.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(o.TLSCert, o.TLSKey)
		if err != nil {
			return endpoint, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		endpoint.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	return endpoint, nil
}

func (o *serveOptions) token() (string, error) {
	const shortest = 16
	token, from := os.Getenv(tokenVariable), tokenVariable
	if o.TokenFile != "" {
		text, err := readText(o.TokenFile)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		token, from = text, o.TokenFile
	} else if token == "" {
		return "", nil
	}
	token = strings.TrimSpace(token)
	if len(token) < shortest || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", pipe.Usagef("the token in %s must be one word of at least %d ASCII characters, "+
			"as from openssl rand -hex 24", from, shortest)
	}
	return token, nil
}
