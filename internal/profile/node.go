package profile

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/nodedebug"
	"github.com/vise-ide/vise/internal/running"
)

//go:embed probe/vise-profile.cjs
var nodeProbe []byte

const nodeProbeName = "vise-profile.cjs"

// launchNode records every Node process that the program starts, since a test runner or a package
// manager does its work in children.
func launchNode(ctx context.Context, r *run) (recording, error) {
	probe := r.scratchFile(nodeProbeName)
	if err := os.WriteFile(probe, nodeProbe, 0o600); err != nil {
		return recording{}, err
	}
	err := r.start(ctx, r.launch.Command(), "VISE_PROFILE="+string(r.Kind), "VISE_PROFILE_FILE="+r.Scratch,
		fmt.Sprint("VISE_PROFILE_END=", time.Now().Add(r.Limit).UnixMilli()),
		fmt.Sprintf("NODE_OPTIONS=%s %s", nodedebug.Preload(probe), r.launch.Env.Get("NODE_OPTIONS")))
	if err != nil {
		return recording{}, err
	}
	r.await(ctx, r.process.Done())
	for deadline := time.Now().Add(limits.ProfileWriting); r.recording(ctx) && ctx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond) // nothing announces a file
	}
	var all []v8Recording
	for _, pid := range r.scratchStems(".json") {
		data, err := os.ReadFile(r.scratchFile(pid + ".json"))
		var one v8Recording
		if err = errors.Join(err, json.Unmarshal(data, &one)); err != nil {
			return recording{}, err
		}
		all = append(all, one)
	}
	if len(all) == 0 {
		return recording{}, r.died()
	}
	rec := r.readV8(all)
	if lost := len(r.scratchStems(".draft")); lost > 0 {
		rec.note = fmt.Sprintf("%d of its processes were killed or blocked, and are left out", lost)
	}
	return rec, nil
}

// recording reports whether a living process has still to write its profile.
func (r *run) recording(ctx context.Context) bool {
	for _, stem := range r.scratchStems(".draft") {
		pid, _ := strconv.Atoi(stem)
		if running.Exists(ctx, pid) {
			return true
		}
	}
	return false
}

func (r *run) scratchStems(extension string) (stems []string) {
	entries, _ := os.ReadDir(r.Scratch) // then no profile is found
	for _, entry := range entries {
		if _, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), extension)); err == nil && filepath.Ext(entry.Name()) == extension {
			stems = append(stems, strings.TrimSuffix(entry.Name(), extension))
		}
	}
	return stems
}

func attachNode(ctx context.Context, r *run) (recording, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Limit+limits.ProfileWriting)
	defer cancel()
	url, opened, err := nodedebug.Inspector(ctx, int32(r.target.Pid))
	if err != nil {
		return recording{}, err
	}
	var recorded v8Recording
	ending := make(chan struct{}, 1)
	client, err := cdp.Dial(ctx, url, func(e cdp.Event) {
		var script v8Script
		switch {
		case e.Method == "NodeRuntime.waitingForDisconnect" && len(ending) == 0:
			ending <- struct{}{}
		case e.Method == "Debugger.scriptParsed" && json.Unmarshal(e.Params, &script) == nil && script.SourceMapURL != "":
			recorded.Scripts = append(recorded.Scripts, script)
		}
	})
	if err != nil {
		return recording{}, err
	}
	start, stop := "Profiler.start", "Profiler.stop"
	if r.Kind == Memory {
		start, stop = "HeapProfiler.startSampling", "HeapProfiler.stopSampling"
	}
	client.Send("NodeRuntime.notifyWhenWaitingForDisconnect", cdp.Params{"enabled": true})
	client.Send("Profiler.enable", nil)
	var result struct{ Profile v8Profile }
	started := client.Send(start, nil)
	if r.Kind == CPU {
		recompile(client)
	}
	if err = started.Wait(ctx, nil); err == nil {
		r.await(ctx, ending)
		err = client.Send(stop, nil).Wait(ctx, &result)
	}
	// Enabling the debugger lists the scripts that are loaded, with their source maps.
	client.Send("Debugger.enable", nil)
	_ = client.Send("Debugger.disable", nil).Wait(ctx, nil) // without them, lines are the generated ones
	if opened {
		_ = client.Send("Runtime.evaluate", cdp.Params{"expression": nodedebug.CloseInspector, "includeCommandLineAPI": true}).Wait(ctx, nil) // it may have ended
	}
	client.Close()
	<-client.Done()
	recorded.Last = result.Profile
	rec := r.readV8([]v8Recording{recorded})
	if r.Kind == Memory {
		rec.note = onlyRecent
	}
	return rec, err
}

// recompile has V8 drop its optimised code, as it does whenever precise coverage starts. Its profiler
// cannot name a loop that was optimised in mid-run before the recording, and gives that time to the
// caller. So this must follow the start of the recording, or the loop is optimised again too soon.
func recompile(client *cdp.Client) {
	client.Send("Profiler.startPreciseCoverage", nil)
	client.Send("Profiler.stopPreciseCoverage", nil)
}

func isNodeProbe(f v8Frame) bool { return strings.HasSuffix(f.URL, nodeProbeName) }
