package web

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
)

// Browser is the life of a browser and the list of its pages. Its one goroutine waits for the connection's end, and then ends
// the process, removes its folder and tells the pages.
type Browser struct {
	*cdp.Client
	process *proc.Process // nil for one that was joined
	dir     string
	ready   chan struct{} // closed once there is a Client
	done    chan struct{}

	mu    sync.Mutex // guards pages
	pages []*Page
}

// Launch starts a browser in a folder that is its own, and gives the address that it prints.
func (b *Browser) Launch(ctx context.Context, program backend.Found, dir string, env []string, address text.Pattern, args ...string) (_ string, err error) {
	ctx, cancel := context.WithTimeout(ctx, limits.BrowserStart)
	defer cancel()
	env = program.Environ(caller.From(ctx).Env).With(env...).With("XDG_CACHE_HOME="+dir, "XDG_CONFIG_HOME="+dir, "DISPLAY=", "WAYLAND_DISPLAY=", "DBUS_SESSION_BUS_ADDRESS=disabled:")
	var said string
	b.dir = dir
	if b.process, err = proc.Start(proc.Spec{Command: program.Command(args...), Dir: dir, Env: env}); err == nil {
		said, err = b.process.AwaitLine(ctx, address())
	}
	if err != nil {
		b.clean()
	}
	return said, err
}

// Launched reports whether Vise has started the browser.
func (b *Browser) Launched() bool { return b.process != nil }

// Connect opens the WebSocket. onEvent may send commands, and must not wait for their replies.
func (b *Browser) Connect(ctx context.Context, address string, onEvent func(cdp.Event)) (err error) {
	b.ready, b.done = make(chan struct{}), make(chan struct{})
	b.Client, err = cdp.Dial(ctx, address, func(e cdp.Event) {
		<-b.ready
		onEvent(e)
	})
	if close(b.ready); err != nil {
		b.clean()
		return err
	}
	go func() {
		defer close(b.done)
		<-b.Client.Done()
		b.EndPages(b.cause())
		b.clean()
	}()
	return nil
}

func (b *Browser) cause() string {
	if b.process != nil && len(b.Pages()) > 0 {
		select {
		case <-b.process.Done():
			return fmt.Sprint("the browser ", b.process.Exit())
		case <-time.After(time.Second):
		}
	}
	return "the connection to the browser has ended"
}

func (b *Browser) clean() {
	if b.process != nil {
		b.process.Stop()
	}
	os.RemoveAll(b.dir)
}

// Wait reads the reply to a command. If the browser has gone, it returns once the pages have been told why.
func (b *Browser) Wait(ctx context.Context, call cdp.Call, result any) error {
	err := call.Wait(ctx, result)
	if errors.Is(err, cdp.ErrClosed) {
		select {
		case <-b.done:
		case <-ctx.Done():
		}
		return errors.New("the browser is gone")
	}
	return err
}

// Add makes a page of a tab.
func (b *Browser) Add(tab Tab) *Page {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pages = append(b.pages, &Page{Tab: tab})
	return b.pages[len(b.pages)-1]
}

// Pages lists those that have not ended.
func (b *Browser) Pages() (open []ui.Page) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pages = slices.DeleteFunc(b.pages, func(p *Page) bool {
		_, ended := p.Record().State()
		return ended != ""
	})
	for _, page := range b.pages {
		open = append(open, page)
	}
	return open
}

// EndPages tells each page why it is gone.
func (b *Browser) EndPages(why string) {
	for _, page := range b.Pages() {
		page.Record().End(why)
	}
}

// Done is closed once the browser is gone, with all its files.
func (b *Browser) Done() <-chan struct{} { return b.done }

// Close ends the connection, and with it a browser that Vise has started.
func (b *Browser) Close() {
	b.EndPages("it was closed")
	b.Client.Close()
	<-b.done
}

// Viewport is the size of a new page.
func Viewport() image.Point { return image.Pt(1280, 720) }
