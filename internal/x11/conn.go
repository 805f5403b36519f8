// Package x11 is a client of an X server: its windows, their pictures, the pointer and the keys. It has no policy.
package x11

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/composite"
	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// Conn is a connection to one display. Its one goroutine takes the server's events, and ends with Close or the server.
type Conn struct {
	x      *xgb.Conn
	socket net.Conn
	root   xproto.Window
	atoms  sync.Map      // by name
	events chan struct{} // has a token once a property of the root window has changed
	done   chan struct{}
	// Why pictures cannot be kept of covered windows, and why no input can be made.
	noComposite, noTest error
}

var (
	displayName = text.NewPattern(`^(localhost|127\.0\.0\.1|unix|):(\d+)(?:\.\d+)?$`)
	quiet       = sync.OnceFunc(func() { xgb.Logger.SetOutput(io.Discard) })
)

// Dial connects to the display that an environment names, which must be on this machine.
func Dial(ctx context.Context, env caller.Env) (*Conn, error) {
	name := env.Get("DISPLAY")
	parts := displayName().FindStringSubmatch(name)
	if parts == nil {
		return nil, fmt.Errorf("DISPLAY is %.60q, which is no X display of this machine", name)
	}
	socket, err := dial(ctx, parts[1], parts[2])
	if err != nil {
		return nil, fmt.Errorf("cannot reach the display %s: %w", name, err)
	}
	quiet()
	_ = socket.SetDeadline(time.Now().Add(limits.DisplayAnswer)) // a closed socket fails below
	x, err := xgb.NewConnNet(&greeter{Conn: socket, cookie: cookieFor(env, parts[2])})
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("the display %s has refused: %w", name, err)
	}
	c := &Conn{x: x, socket: socket, root: xproto.Setup(x).DefaultScreen(x).Root, events: make(chan struct{}, 1), done: make(chan struct{})}
	c.noComposite, c.noTest = extend(x)
	_ = socket.SetDeadline(time.Time{})
	go c.listen()
	return c, nil
}

func dial(ctx context.Context, host, number string) (net.Conn, error) {
	var dialer net.Dialer
	if host != "" && host != "unix" { // as SSH forwards it
		n, _ := strconv.Atoi(number)
		return dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(6000+n)))
	}
	if socket, err := dialer.DialContext(ctx, "unix", "@/tmp/.X11-unix/X"+number); err == nil {
		return socket, nil
	}
	return dialer.DialContext(ctx, "unix", "/tmp/.X11-unix/X"+number)
}

// extend asks for the two extensions. Neither has events or errors, so the library's shared tables stay as they are.
func extend(x *xgb.Conn) (noComposite, noTest error) { return composite.Init(x), xtest.Init(x) }

func (c *Conn) listen() {
	defer close(c.done)
	for {
		event, err := c.x.WaitForEvent()
		if event == nil && err == nil {
			return
		}
		if _, ok := event.(xproto.PropertyNotifyEvent); ok && len(c.events) == 0 {
			c.events <- struct{}{}
		}
	}
}

// Close ends the connection, and fails the requests that wait.
func (c *Conn) Close() {
	c.socket.Close()
	<-c.done
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.done }

// greeter puts its own cookie into the first request. The library would take one by this process's
// environment, and not by the caller's.
type greeter struct {
	net.Conn
	cookie  []byte
	greeted bool
}

const scheme = "MIT-MAGIC-COOKIE-1"

func (g *greeter) Write(p []byte) (int, error) {
	if g.greeted {
		return g.Conn.Write(p)
	}
	g.greeted = true
	setup := append(slices.Clone(p[:6]), make([]byte, 6)...) // the byte order and the version stay
	if len(g.cookie) == 16 {
		setup[6], setup[8] = byte(len(scheme)), 16
		setup = slices.Concat(setup, []byte(scheme+"\x00\x00"), g.cookie)
	}
	_, err := g.Conn.Write(setup)
	return len(p), err
}

// An entry of an authority file is a family of two bytes, and then the host, the display's number, the
// scheme and the secret, each after its length.
const anyHost = 0xffff

// Authority gives the content of an authority file that holds one cookie, for any display.
func Authority(cookie [16]byte) []byte {
	entry := binary.BigEndian.AppendUint16(nil, anyHost)
	for _, field := range [][]byte{nil, nil, []byte(scheme), cookie[:]} {
		entry = append(binary.BigEndian.AppendUint16(entry, uint16(len(field))), field...)
	}
	return entry
}

func cookieFor(env caller.Env, number string) []byte {
	raw, _ := os.ReadFile(cmp.Or(env.Get("XAUTHORITY"), filepath.Join(env.Get("HOME"), ".Xauthority"))) // the server may need none
	host, _ := os.Hostname()
	for file := bytes.NewReader(raw); ; {
		var family, size uint16
		var fields [4]string
		err := binary.Read(file, binary.BigEndian, &family)
		for i := range fields {
			err = errors.Join(err, binary.Read(file, binary.BigEndian, &size))
			field := make([]byte, min(int(size), file.Len()))
			_, _ = file.Read(field) // there is that much
			fields[i] = string(field)
		}
		if err != nil {
			return nil
		}
		if (family == anyHost || fields[0] == host) && (fields[1] == "" || fields[1] == number) && fields[2] == scheme {
			return []byte(fields[3])
		}
	}
}

func (c *Conn) atom(name string) xproto.Atom {
	if known, ok := c.atoms.Load(name); ok {
		return known.(xproto.Atom)
	}
	reply, err := xproto.InternAtom(c.x, false, uint16(len(name)), name).Reply()
	if err != nil || reply == nil {
		return 0
	}
	c.atoms.Store(name, reply.Atom)
	return reply.Atom
}

// property gives nil for one that a window lacks, and for a window that is gone.
func (c *Conn) property(w xproto.Window, name string) []byte {
	reply, err := xproto.GetProperty(c.x, false, w, c.atom(name), xproto.GetPropertyTypeAny, 0, 256).Reply()
	if err != nil || reply == nil {
		return nil
	}
	return reply.Value
}

func (c *Conn) number(w xproto.Window, name string) uint32 {
	if value := c.property(w, name); len(value) >= 4 {
		return xgb.Get32(value)
	}
	return 0
}

// Sync returns once the server has handled all that was sent.
func (c *Conn) Sync() error {
	reply, err := xproto.GetInputFocus(c.x).Reply()
	if err == nil && reply == nil {
		return io.ErrUnexpectedEOF
	}
	return err
}
