package server

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"
)

//go:embed page
var page embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// guard serves the static page, which holds no data, to anyone. It checks the host, origin and token of API requests.
func (e Endpoint) guard(api http.Handler) http.Handler {
	routes := http.NewServeMux()
	for _, file := range []string{
		"", "page.css", "icon.svg", "page.js", "dom.js", "server.js", "streams.js", "queries.js", "plan.js", "results.js",
	} {
		routes.HandleFunc("GET /"+cmp.Or(file, "{$}"), func(w http.ResponseWriter, r *http.Request) {
			http.ServeFileFS(w, r, page, "page/"+cmp.Or(file, "index.html"))
		})
	}
	origins := http.NewCrossOriginProtection()
	routes.Handle("/", handler(func(w http.ResponseWriter, r *http.Request) error {
		// CrossOriginProtection allows every GET, but another site must not use up subscriptions either.
		site := r.Header.Get("Sec-Fetch-Site")
		if origins.Check(r) != nil || site == "cross-site" || site == "same-site" {
			return refuse(http.StatusForbidden, "the pages of other sites cannot use this server")
		}
		if e.Token != "" && !e.hasToken(r) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="orbpipe"`)
			return refuse(http.StatusUnauthorized,
				"the token is missing or wrong: send the header Authorization: Bearer TOKEN")
		}
		api.ServeHTTP(w, r)
		return nil
	}))
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		if r.ContentLength != 0 {
			// The deadline also covers a body that no handler reads, which net/http waits for. readBody clears it.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(stallTime))
		}
		// Against DNS rebinding: a site can point its own name at loopback, and so pass the check of origins.
		if e.Token == "" && !isLoopback(r.Host) {
			return refuse(http.StatusForbidden,
				"without a token, this server answers only as localhost or at a loopback address")
		}
		routes.ServeHTTP(w, r)
		return nil
	})
}

// hasToken compares digests, so that its timing reveals neither the token's bytes nor its length.
func (e Endpoint) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(e.Token))
	return subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

func isLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}
