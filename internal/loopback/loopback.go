// Package loopback has what Vise's HTTP servers share: they are for this machine, and for no web page but their own.
package loopback

import (
	"context"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/text"
)

// Is reports whether a host is this machine.
func Is(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

var panelAddress = text.NewPattern(`^http://(127\.0\.0\.1|localhost):\d+/[A-Z2-7]{26}(/|$)`)

// IsPanel reports whether a URL has the form of a panel's, whichever workspace it is of.
func IsPanel(address string) bool { return panelAddress().MatchString(address) }

// Matches compares a secret in constant time.
func Matches(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

// Serve serves until ctx ends, and keeps out web pages. A page can reach loopback, but it either names its
// own origin or, after rebinding its name to this address, its own host.
func Serve(ctx context.Context, listener net.Listener, next http.Handler) error {
	guard := func(w http.ResponseWriter, r *http.Request) {
		switch origin := r.Header.Get("Origin"); {
		case !Is((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "The Host header must name a loopback address.", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "Requests from another origin are refused.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	}
	server := &http.Server{
		Handler: http.HandlerFunc(guard), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
