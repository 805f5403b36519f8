//go:build linux

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/vise-ide/vise/internal/visetest"
)

const soakClients = 8

// soak has clients that share one file, in which each counts up a constant of its own.
type soak struct {
	t       *testing.T
	w       *visetest.Workspace
	clients []*visetest.Client
	counts  [soakClients]int // as each client has last seen its own
	floors  [soakClients]int // the latest that Vise has acknowledged
	strikes int
	seen    map[int]visetest.Process

	mu      sync.Mutex     // guards the fields below
	done    map[string]int // calls that have succeeded, and faults, by kind
	longest time.Duration  // of all calls
}

func counters(counts [soakClients]int) string {
	var text strings.Builder
	text.WriteString("package main\n\n")
	for i, count := range counts {
		fmt.Fprintf(&text, "const Count%d = %d\n", i, count)
	}
	return text.String()
}

var wholeFile = regexp.MustCompile("^" + strings.ReplaceAll(counters([soakClients]int{}), "= 0", `= (\d+)`) + "$")

func (s *soak) note(kind string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.done[kind]++
}

// call fails the test only if no answer comes. Under faults, any call may fail.
func (s *soak) call(client int, tool string, args visetest.Args) (ok bool) {
	const wait, lateness = 3, time.Minute
	args["wait"] = wait
	ctx, cancel := context.WithTimeout(s.t.Context(), wait*time.Second+lateness)
	defer cancel()
	began := time.Now()
	result, err := s.clients[client].Session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	s.mu.Lock()
	s.longest = max(s.longest, time.Since(began))
	s.mu.Unlock()
	if err != nil || strings.Contains(visetest.Text(result), "Vise has a bug") {
		s.t.Errorf("%s %v: %v %+v", tool, args, err, result)
	} else if ok = !result.IsError; ok {
		s.note(tool)
	}
	return ok
}

func (s *soak) edit(client int) {
	had := s.counts[client]
	line := func(count int) string { return fmt.Sprintf("Count%d = %d\n", client, count) }
	acknowledged := s.call(client, "edit", visetest.Args{"target": "counts.go", "old": line(had), "new": line(had + 1)})
	raw, _ := os.ReadFile(s.w.Path("counts.go"))
	values := wholeFile.FindStringSubmatch(string(raw))
	if values == nil {
		s.t.Errorf("the file is torn:\n%s", raw)
		return
	}
	if acknowledged {
		s.floors[client] = had + 1
	}
	// An edit that has failed may have taken effect, or be taken back by the next server.
	if s.counts[client], _ = strconv.Atoi(values[client+1]); s.counts[client] < s.floors[client] || s.counts[client] > had+1 {
		s.t.Errorf("client %d had %d, of which %d was acknowledged, and now has %d", client, had, s.floors[client], s.counts[client])
	}
}

func (s *soak) act(client int, random *rand.Rand) {
	name := fmt.Sprint("Count", random.IntN(soakClients))
	switch roll := random.IntN(100); {
	case roll < 20:
		s.edit(client)
	case roll < 40:
		s.call(client, "read", visetest.Args{"target": "counts.go"})
	case roll < 55:
		s.call(client, "search", visetest.Args{"query": name})
	case roll < 70:
		s.call(client, "navigate", visetest.Args{"target": name, "to": "references"})
	case roll < 78:
		s.call(client, "diagnostics", visetest.Args{})
	case roll < 84 && client == 0: // the session stays until the next, so that faults find it
		s.call(client, "debug_step", visetest.Args{"action": "stop"})
		s.call(client, "debug_start", visetest.Args{"program": "main.go", "breakpoints": "main.go:4"})
		s.call(client, "debug_inspect", visetest.Args{})
	case roll < 88 && client == 1:
		s.call(client, "ui_open", visetest.Args{"url": "page.html"})
		s.call(client, "ui_act", visetest.Args{"action": "click", "element": "Go"})
	default:
		s.call(client, "status", visetest.Args{})
	}
}

// run makes so many calls, with a fault at every so many of the last client's.
func (s *soak) run(seed uint64, calls, between int, server bool) {
	var clients sync.WaitGroup
	for client := range soakClients {
		clients.Go(func() {
			random := rand.New(rand.NewPCG(seed, uint64(client)))
			for i := 0; i < calls/soakClients && !s.t.Failed(); i++ {
				if s.act(client, random); client == soakClients-1 && i%between == between-1 {
					s.strike(random, server)
				}
			}
		})
	}
	clients.Wait()
}

// load is what the server holds.
type load struct{ descriptors, goroutines, megabytes int }

func (s *soak) load() load {
	s.clients[0].Call("debug_step", patient(visetest.Args{"action": "stop"})) // there may be no session
	s.clients[0].OK("status", patient(visetest.Args{}))
	server := &process.Process{Pid: int32(s.w.ServerPid())}
	open, _ := server.NumFDs()
	memory, err := server.MemoryInfo()
	if err != nil {
		s.t.Fatal(err)
	}
	counts := regexp.MustCompile(`goroutines=(\d+)`).FindAllStringSubmatch(s.w.Read(s.w.Servers()[0].Log), -1)
	goroutines, _ := strconv.Atoi(counts[len(counts)-1][1])
	return load{int(open), goroutines, int(memory.RSS >> 20)}
}

// TestSoak makes 400 calls, or VISE_SOAK_CALLS. In the second half the server is spared, so that what it holds can be compared.
func TestSoak(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "gopls", "dlv", "chromium")
	calls, _ := strconv.Atoi(cmp.Or(os.Getenv("VISE_SOAK_CALLS"), "400"))
	s := &soak{t: t, w: visetest.New(t), seen: map[int]visetest.Process{}, done: map[string]int{}}
	s.w.Write("go.mod", "module soak\n")
	s.w.Write("main.go", "package main\n\nfunc main() {\n\tprintln(Count0)\n}\n")
	s.w.Write("counts.go", counters(s.counts))
	s.w.Write("page.html", "<button onclick='this.after(1)'>Go</button>")
	for range soakClients {
		s.clients = append(s.clients, s.w.Connect("--allow", "run"))
	}
	s.clients[0].OK("diagnostics", patient(visetest.Args{}))
	between := min(max(calls/100, 4), 10)
	s.run(1, calls/2, between, true)

	s.run(2, calls/4, between, false)
	before := s.load()
	s.longest = 0
	s.run(3, calls/4, between, false)
	const backEnds = 40 // the descriptors and goroutines of those that happen to run at one moment and not at the other
	after := s.load()
	if after.descriptors > before.descriptors+backEnds || after.goroutines > before.goroutines+backEnds || after.megabytes > 2*before.megabytes {
		t.Errorf("the server held %+v, and then %+v", before, after)
	}
	t.Logf("%+v, then %+v, with no call longer than %v; %v", before, after, s.longest, s.done)
	for _, kind := range []string{"edit", "server killed", "gopls garbled"} { // what else a short run comes to is a matter of timing
		if s.done[kind] == 0 {
			t.Errorf("there was no %s", kind)
		}
	}
	for _, p := range visetest.Descendants(t, s.w.ServerPid()) {
		s.seen[p.Pid] = p
	}
	s.w.Run("stop")
	for _, p := range s.seen {
		visetest.AwaitGone(t, p)
	}
	values := wholeFile.FindStringSubmatch(s.w.Read("counts.go"))
	for client, floor := range s.floors {
		if now, _ := strconv.Atoi(values[client+1]); now < floor {
			t.Errorf("client %d was told of %d, and the file has %d", client, floor, now)
		}
	}
}
