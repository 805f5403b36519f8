package profile

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/vise-ide/vise/internal/limits"
)

//go:embed probe/profile.go.txt
var goProbe string

func launchGo(ctx context.Context, r *run) (recording, error) {
	if !r.launch.Compiled { // an executable that was built without the probe
		return launchPerf(ctx, r)
	}
	data, err := r.probed(ctx, r.launch.Command())
	if err != nil {
		return recording{}, err
	}
	return readGo(data, r.Kind)
}

func readGo(data []byte, kind Kind) (recording, error) {
	p, err := pprof.ParseData(data)
	if err != nil {
		return recording{}, err
	}
	read := func(value string) []sample {
		return slices.DeleteFunc(fromPprof(p, value), func(s sample) bool {
			return s.Weight == 0 || slices.ContainsFunc(s.Stack, func(f frame) bool { return strings.HasPrefix(f.Function, "runtime/pprof.") })
		})
	}
	if kind == CPU {
		return recording{measure: Time, samples: read("cpu"), own: data}, nil
	}
	live, allocated := read("inuse_space"), read("alloc_space")
	if freed(weigh(live), weigh(allocated)) {
		return recording{measure: Allocated, samples: allocated, own: data}, nil
	}
	return recording{measure: Live, samples: live, own: data}, nil
}

// attachGo asks net/http/pprof where a port was named. Without one, perf can still sample.
func attachGo(ctx context.Context, r *run) (recording, error) {
	if r.target.Port == 0 && r.Kind == CPU {
		return attachPerf(ctx, r)
	}
	if r.target.Port == 0 {
		return recording{}, errors.New("a running Go program shows its memory only through net/http/pprof. Give that port, as attach=:6060, or give program")
	}
	path := "heap?gc=1"
	if r.Kind == CPU {
		path, r.expired = fmt.Sprintf("profile?seconds=%.0f", max(r.Limit.Seconds(), 1)), true
	}
	data, err := r.get(ctx, "/debug/pprof/"+path)
	if err != nil {
		return recording{}, fmt.Errorf("%w. Its port must serve net/http/pprof; for CPU, its process id will do as attach", err)
	}
	return readGo(data, r.Kind)
}

// get fetches a page from the target's port, by no proxy and with no redirect.
func (r *run) get(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Limit+limits.ProfileWriting)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://localhost:%d%s", r.target.Port, path), nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %s with %s", request.URL.Path, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, limits.ProfileSize))
}
