package claude

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/limits"
)

// Tokens are those of one response, or of many.
type Tokens struct {
	Input      int `json:"input_tokens"` // without what was cached
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
}

// Usage is what the transcripts that hooks have named come to.
type Usage struct {
	Tokens
	Sessions int     `json:"sessions"`
	Dollars  float64 `json:"dollars"`  // an estimate, at list prices
	Unpriced int     `json:"unpriced"` // responses of models whose price is not known
}

// prices are dollars for a million tokens of input and of output. The first name that a model's holds counts.
var prices = []struct {
	model         string
	input, output float64
}{{"opus-4-1", 15, 75}, {"opus-4-2025", 15, 75}, {"opus-4", 5, 25}, {"sonnet-4", 3, 15}, {"haiku-4", 1, 5}}

// What the cache costs, as shares of the price of input.
const writeShare, readShare = 1.25, 0.1

type response struct {
	Tokens
	model string
}

// transcript is as much of a file as has been read. Claude Code only appends to it.
type transcript struct {
	offset    int64
	responses map[string]response // by id
}

func (h *Host) noteTranscript(path string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if filepath.IsAbs(path) && filepath.Ext(path) == ".jsonl" && !slices.Contains(h.transcripts, path) {
		if h.transcripts = append(h.transcripts, path); len(h.transcripts) > limits.Transcripts {
			h.transcripts = h.transcripts[1:]
		}
	}
}

// Usage reads what the transcripts have gained, and adds all up.
func (h *Host) Usage() Usage {
	h.mu.Lock()
	paths := slices.Clone(h.transcripts)
	h.mu.Unlock()
	h.reading.Lock()
	defer h.reading.Unlock()
	u, all, read := Usage{Sessions: len(paths)}, map[string]response{}, map[string]*transcript{}
	for _, path := range withSubagents(paths) {
		if read[path] = h.read[path]; read[path] == nil {
			read[path] = &transcript{responses: map[string]response{}}
		}
		read[path].advance(path)
		for id, r := range read[path].responses { // a subagent's file can repeat its parent's
			all[id] = larger(all[id], r)
		}
	}
	h.read = read
	for _, r := range all {
		u.Tokens = Tokens{u.Input + r.Input, u.CacheWrite + r.CacheWrite, u.CacheRead + r.CacheRead, u.Output + r.Output}
		if dollars, known := r.cost(); known {
			u.Dollars += dollars
		} else if r.Tokens != (Tokens{}) {
			u.Unpriced++
		}
	}
	return u
}

func withSubagents(paths []string) []string {
	for _, path := range paths {
		dir := filepath.Join(strings.TrimSuffix(path, ".jsonl"), "subagents")
		entries, _ := os.ReadDir(dir) // most sessions have none
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".jsonl" {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths
}

func (r response) cost() (float64, bool) {
	for _, price := range prices {
		if strings.Contains(r.model, price.model) {
			input := float64(r.Input) + writeShare*float64(r.CacheWrite) + readShare*float64(r.CacheRead)
			return (input*price.input + float64(r.Output)*price.output) / 1e6, true
		}
	}
	return 0, false
}

// larger merges two lines of one response. Each repeats its usage, and an early one has only a part.
func larger(a, b response) response {
	return response{Tokens{max(a.Input, b.Input), max(a.CacheWrite, b.CacheWrite), max(a.CacheRead, b.CacheRead), max(a.Output, b.Output)}, b.model}
}

// advance reads the whole lines that have been added. One that is no response is skipped.
func (t *transcript) advance(path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return // it is written late
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	lines := bufio.NewReader(io.NewSectionReader(file, t.offset, 1<<62))
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		t.offset += int64(len(line))
		var entry struct {
			Type    string
			Message struct {
				ID, Model string
				Usage     Tokens
			}
		}
		if bytes.Contains(line, []byte(`"usage"`)) && json.Unmarshal(line, &entry) == nil && entry.Type == "assistant" {
			t.responses[entry.Message.ID] = larger(t.responses[entry.Message.ID], response{entry.Message.Usage, entry.Message.Model})
		}
	}
}
