// Package render makes a page of a Markdown, SVG or Go template document. It does so in a process of its own, since
// nothing can stop a template that loops, or recover from one that fills the stack.
package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
)

// Document is all that a page is made of.
type Document struct {
	Kind       string // markdown, svg or template
	Name, Text string
	Data       string            // a template's sample, as JSON
	Siblings   map[string]string // by name: the other templates that it may use
}

// Fault is what is wrong with a document.
type Fault struct {
	Sibling string // if it is in one
	Line    int
	Message string
}

// Page has content or a fault.
type Page struct {
	Content []byte
	Fault   *Fault
}

// Run has `vise render` make the page.
func Run(ctx context.Context, d Document) (page Page, err error) {
	self, err := proc.Self()
	if err != nil {
		return page, err
	}
	child, err := proc.Start(proc.Spec{Command: []string{self, "render"}, Env: os.Environ(), Pipes: true})
	if err != nil {
		return page, err
	}
	defer child.Stdout.Close()
	defer child.Stop()
	limited, cancel := context.WithTimeout(ctx, limits.Rendering)
	defer cancel()
	defer context.AfterFunc(limited, child.Stop)()
	if err = errors.Join(json.NewEncoder(child.Stdin).Encode(d), json.NewDecoder(child.Stdout).Decode(&page)); err == nil {
		return page, nil
	}
	child.Stop()
	switch said, _, _ := child.Log.Since(0); {
	case ctx.Err() != nil:
		return page, ctx.Err()
	case limited.Err() != nil:
		return Page{Fault: &Fault{Message: fmt.Sprintf("it has not come to an end within the limit of %v", limits.Rendering)}}, nil
	case strings.Contains(said, outOfMemory):
		return Page{Fault: &Fault{Message: fmt.Sprintf("it takes more than the limit of %d MB of memory", limits.RenderMemory>>20)}}, nil
	case strings.Contains(said, "stack overflow"):
		return Page{Fault: &Fault{Message: fmt.Sprintf("it uses itself without end, or is nested past the limit of %d MB of stack", limits.RenderStack>>20)}}, nil
	default:
		return page, fmt.Errorf("could not render %s: %w\n%s", d.Name, err, child.Log.Tail(5))
	}
}

const outOfMemory = "the heap is past its limit"

// watchMemory ends the process. Go's own limit only makes it collect sooner.
func watchMemory() {
	debug.SetMemoryLimit(limits.RenderMemory / 2)
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		if metrics.Read(heap); heap[0].Value.Uint64() > limits.RenderMemory {
			panic(outOfMemory)
		}
	}
}

// Serve is `vise render`.
func Serve(in io.Reader, out io.Writer) error {
	debug.SetMaxStack(limits.RenderStack)
	go watchMemory()
	var d Document
	if err := json.NewDecoder(in).Decode(&d); err != nil {
		return err
	}
	var page Page
	switch d.Kind {
	case "svg":
		page = Page{[]byte(d.Text), checkSVG(d.Text)}
	case "markdown":
		page = fromMarkdown(d)
	default:
		page = fromTemplate(d)
	}
	return json.NewEncoder(out).Encode(page)
}

func tooDeep(line int) *Fault {
	return &Fault{Line: line, Message: fmt.Sprintf("it is nested deeper than the limit of %d levels", limits.Nesting)}
}
