//go:build linux

package e2e

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// The suite's other scenarios need tools of its own choosing, or logging, prompts and completions, which Vise does not advertise.
func TestTheGenericScenariosOfTheConformanceSuite(t *testing.T) {
	t.Parallel()
	suite := os.Getenv("VISE_TEST_CONFORMANCE")
	if suite == "" {
		visetest.Unavailable(t, errors.New("scripts/test installs the MCP conformance suite"))
	}
	s := startServe(t, visetest.New(t), "--http", "127.0.0.1:0")
	endpoint, _ := url.Parse(s.url)
	// The suite sends no token, so this adds it, and passes on all else as it is.
	proxy := httptest.NewServer(&httputil.ReverseProxy{Transport: s, FlushInterval: -1, ErrorHandler: func(http.ResponseWriter, *http.Request, error) {},
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", endpoint.Host }})
	defer proxy.Close()
	defer proxy.CloseClientConnections()
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "resources-list", "server-sse-multiple-streams", "dns-rebinding-protection"} {
		cmd := exec.Command(suite, "server", "--url", proxy.URL+endpoint.Path, "--scenario", scenario)
		cmd.Dir = t.TempDir()
		out, err := cmd.CombinedOutput()
		if visetest.Match(t, string(out), `Passed: [1-9]\d*/\d+, 0 failed`); err != nil {
			t.Errorf("%s: %v\n%s", scenario, err, out)
		}
	}
}
