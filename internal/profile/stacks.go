package profile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/vise-ide/vise/internal/limits"
)

// Measure is what the weights of a profile count.
type Measure string

// The measures. Time is in nanoseconds, and the others are in bytes.
const (
	Time      Measure = "cpu"
	Live      Measure = "live"      // in use when the recording ended
	Peak      Measure = "peak"      // in use near the highest point, where little was left at the end
	Allocated Measure = "allocated" // in all, likewise
)

// freed reports whether so little is left of a program's memory that the rest says nothing about it.
func freed(live, most int64) bool { return live < limits.ProfileLeak && live < most/10 }

type frame struct {
	Function string
	File     string
	Line     int
}

type sample struct {
	Stack  []frame // innermost first
	Weight int64
}

type recording struct {
	measure Measure
	samples []sample
	own     []byte // the runtime's own pprof file, if it made one
	note    string
}

const onlyRecent = "only what it allocated during the recording is counted"

func weigh(samples []sample) (total int64) {
	for _, s := range samples {
		total += s.Weight
	}
	return total
}

// fromPprof gives the samples of a profile by the named value.
func fromPprof(p *pprof.Profile, value string) []sample {
	index, err := p.SampleIndexByName(value)
	if err != nil {
		return nil
	}
	var samples []sample
	for _, s := range p.Sample {
		converted := sample{Weight: s.Value[index]}
		for _, location := range s.Location {
			for _, line := range location.Line {
				converted.Stack = append(converted.Stack, frame{line.Function.Name, line.Function.Filename, int(line.Line)})
			}
		}
		samples = append(samples, converted)
	}
	return samples
}

func (rec recording) pprof() ([]byte, error) {
	if rec.own != nil {
		return rec.own, nil
	}
	value := &pprof.ValueType{Type: "cpu", Unit: "nanoseconds"}
	if rec.measure == Allocated {
		value = &pprof.ValueType{Type: "alloc_space", Unit: "bytes"}
	} else if rec.measure != Time {
		value = &pprof.ValueType{Type: "inuse_space", Unit: "bytes"}
	}
	p := &pprof.Profile{SampleType: []*pprof.ValueType{value}, PeriodType: value}
	functions, locations := map[frame]*pprof.Function{}, map[frame]*pprof.Location{}
	for _, s := range rec.samples {
		converted := &pprof.Sample{Value: []int64{s.Weight}}
		for _, f := range s.Stack {
			function := frame{Function: f.Function, File: f.File}
			if functions[function] == nil {
				functions[function] = &pprof.Function{ID: uint64(len(p.Function) + 1), Name: f.Function, Filename: f.File}
				p.Function = append(p.Function, functions[function])
			}
			if locations[f] == nil {
				locations[f] = &pprof.Location{ID: uint64(len(p.Location) + 1), Line: []pprof.Line{{Function: functions[function], Line: int64(f.Line)}}}
				p.Location = append(p.Location, locations[f])
			}
			converted.Location = append(converted.Location, locations[f])
		}
		p.Sample = append(p.Sample, converted)
	}
	var out bytes.Buffer
	err := p.Compact().Write(&out)
	return out.Bytes(), err
}

func (r *run) scratchFile(name string) string { return filepath.Join(r.Scratch, name) }

// save writes the pprof file and the flame graph, and removes the oldest of earlier profiles.
func (r *run) save(rec recording, report *Report) error {
	dir := filepath.Join(r.host.StateDir, "profiles")
	stem := filepath.Join(dir, time.Now().UTC().Format("20060102-150405.000")+"-"+string(r.Kind))
	report.Pprof, report.FlameGraph = stem+".pprof", stem+".svg"
	data, err := rec.pprof()
	if err == nil {
		err = errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(report.Pprof, data, 0o600),
			os.WriteFile(report.FlameGraph, flameGraph(report.Subject, rec, r.isOwn()), 0o600))
	}
	if err != nil {
		return fmt.Errorf("cannot save the profile: %w", err)
	}
	entries, _ := os.ReadDir(dir) // the next profile tries again
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !strings.HasSuffix(e.Name(), ".pprof") })
	for _, old := range entries[:max(len(entries)-limits.Profiles, 0)] {
		os.Remove(filepath.Join(dir, old.Name()))
		os.Remove(filepath.Join(dir, strings.TrimSuffix(old.Name(), ".pprof")+".svg"))
	}
	return nil
}
