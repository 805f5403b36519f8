package mcpserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/loopback"
	"github.com/vise-ide/vise/internal/text"
)

// Path is where the HTTP endpoint answers.
const Path = "/mcp"

// Listen opens a loopback address: "127.0.0.1:7400", "localhost:7400", ":7400" or "7400".
func Listen(address string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || strings.Contains(address, "/") {
		return nil, fmt.Errorf("give a host and port, such as 127.0.0.1:7400, not %q", address)
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !loopback.Is(host) {
		return nil, fmt.Errorf("%s is not a loopback address, and Vise listens on no other. From another machine, use `ssh HOST vise mcp`", host)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

// Token gives the secret in a file, which it makes if need be. Keeping it lets a client's settings
// outlive a restart.
func Token(path string) (string, error) {
	kept, err := os.ReadFile(path)
	if token := strings.TrimSpace(string(kept)); token != "" {
		return token, os.Chmod(path, 0o600)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	token := rand.Text()
	return token, os.WriteFile(path, []byte(token+"\n"), 0o600)
}

// ServeHTTP serves clients that have the token until ctx ends.
func ServeHTTP(ctx context.Context, config Config, listener net.Listener, token string) error {
	mux := http.NewServeMux()
	mux.Handle(Path, bothEras(ctx, config))
	return loopback.Serve(ctx, listener, guard(token, mux))
}

// bothEras routes by revision. The SDK serves the modern one only without sessions, and a legacy
// client needs its session to be asked a question or to cancel a call.
func bothEras(life context.Context, config Config) http.Handler {
	stateful := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		return (&client{Config: config, id: sessionID(), prompts: new(prompts), life: life}).server()
	}, &mcp.StreamableHTTPOptions{SessionTimeout: limits.HTTPSession, MaxRequestBodyBytes: limits.Message})

	// Nothing tells one stateless client from another but the name that it gives itself. That will
	// do for what it has read, but not for a permission, so each request is a client of its own.
	shared := new(prompts)
	stateless := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		return (&client{Config: config, id: givenName, prompts: shared, life: life}).server()
	}, &mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true, MaxRequestBodyBytes: limits.Message})

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") >= modern {
			stateless.ServeHTTP(w, r)
		} else {
			stateful.ServeHTTP(w, r)
		}
	})
}

func sessionID() func(*mcp.CallToolRequest) string {
	id := "mcp-" + rand.Text()[:8]
	return func(*mcp.CallToolRequest) string { return id }
}

func givenName(req *mcp.CallToolRequest) string {
	if req == nil {
		return "http"
	} else if info := req.ClientInfo(); info != nil {
		return "http-" + text.Clip(info.Name, 60)
	}
	return "http"
}

// guard keeps out other users.
func guard(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || !loopback.Matches(strings.TrimSpace(given), token) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "Send `Authorization: Bearer TOKEN`. `vise serve --http` names the file that holds the token.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
