package profile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/profile/clr"
)

func launchDotnet(ctx context.Context, r *run) (recording, error) {
	if r.Test != "" {
		return recording{}, errors.New("dotnet test runs a test in another process. Give a program, or attach to that test host")
	}
	env := []string{clr.Suspend + "=1", "DOTNET_EnableDiagnostics=1"}
	if r.Kind == Memory {
		// What survives is learnt only from collections that stop the program, so they are made frequent.
		env = append(env, "DOTNET_gcConcurrent=0", "DOTNET_GCgen0size=400000")
	}
	if err := r.start(ctx, r.launch.Command(), env...); err != nil {
		return recording{}, err
	}
	// Nothing announces the port.
	for deadline := time.After(limits.ProfileWriting); r.endpoint == ""; {
		select {
		case <-time.After(20 * time.Millisecond):
			r.endpoint = clr.Endpoint(r.process.Pid, r.launch.Env)
		case <-r.process.Done():
			return recording{}, r.died()
		case <-deadline:
			return recording{}, errors.New("its runtime opened no diagnostic port")
		case <-ctx.Done():
			return recording{}, ctx.Err()
		}
	}
	return r.traceDotnet(ctx)
}

func attachDotnet(ctx context.Context, r *run) (recording, error) {
	if r.endpoint = clr.Endpoint(r.target.Pid, r.target.Env); r.endpoint == "" {
		return recording{}, errors.New("its runtime has no diagnostic port. DOTNET_EnableDiagnostics=0 turns that off")
	}
	return r.traceDotnet(ctx)
}

func (r *run) traceDotnet(ctx context.Context) (recording, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Limit+limits.ProfileWriting)
	defer cancel()
	session, err := clr.Trace(ctx, r.endpoint, r.Kind == Memory)
	if err == nil && r.process != nil {
		err = clr.Resume(ctx, r.endpoint)
	}
	if err != nil {
		return recording{}, err
	}
	var data []byte
	read := make(chan struct{})
	go func() {
		defer close(read)
		defer session.Close()
		data, _ = io.ReadAll(io.LimitReader(session, limits.ProfileSize)) // a trace that is cut short says so
	}()
	if r.await(ctx, read); r.expired {
		_ = session.Stop(ctx) // likewise
	} else if r.process != nil && ctx.Err() == nil && len(data) < limits.ProfileSize {
		_, _ = r.process.Wait(ctx) // for its exit code
	}
	<-read
	rec, err := readDotnet(data, r.Kind)
	switch {
	case len(data) == limits.ProfileSize:
		err = fmt.Errorf("its trace passed the limit of %d MB. Give fewer seconds", limits.ProfileSize>>20)
	case err != nil && r.process != nil:
		err = r.died()
	case r.Kind == Memory && r.process == nil:
		rec.note = onlyRecent
	}
	return rec, err
}

func readDotnet(data []byte, kind Kind) (recording, error) {
	if kind == CPU {
		times, err := clr.Times(data)
		return recording{measure: Time, samples: fromCLR(times)}, err
	}
	kept, all, err := clr.Memory(data)
	live, allocated := fromCLR(kept), fromCLR(all)
	if freed(weigh(live), weigh(allocated)) {
		return recording{measure: Allocated, samples: allocated}, err
	}
	return recording{measure: Live, samples: live}, err
}

func fromCLR(recorded []clr.Sample) []sample {
	samples := make([]sample, len(recorded))
	for i, s := range recorded {
		samples[i].Weight = s.Weight
		for _, f := range s.Stack {
			samples[i].Stack = append(samples[i].Stack, frame(f))
		}
	}
	return samples
}
