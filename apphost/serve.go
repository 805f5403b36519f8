package apphost

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// turnOn watches the documents until the function that it gives has been called by each who has asked.
func (h *Host) turnOn() (off func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.serving++; h.serving == 1 {
		var ctx context.Context
		ctx, h.unwatch = context.WithCancel(context.Background())
		go h.watch(ctx)
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.serving--; h.serving == 0 {
			h.unwatch()
		}
	}
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// Serve speaks MCP with one client, a message to a line, until the input or ctx ends. Then it closes in, if that can be closed.
func (h *Host) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	defer h.turnOn()()
	reader, ok := in.(io.ReadCloser)
	if !ok {
		reader = io.NopCloser(in)
	}
	if err := h.server().Run(ctx, &mcp.IOTransport{Reader: reader, Writer: unclosed{out}}); ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// ServeStdio is Serve on the standard streams. The app must then print nothing on stdout.
func (h *Host) ServeStdio(ctx context.Context) error { return h.Serve(ctx, os.Stdin, os.Stdout) }

// Listener serves any number of clients until Close.
type Listener struct {
	listener net.Listener
	token    string
	end      func()
	work     sync.WaitGroup
}

// ListenUnix listens on a socket that only its owner can use. It takes the place of one that a killed app has left.
func (h *Host) ListenUnix(path string) (*Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSocket != 0 {
		if conn, err := net.Dial("unix", path); err == nil {
			return nil, errors.Join(fmt.Errorf("apphost: another app listens at %s", path), conn.Close())
		}
		os.Remove(path)
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	} else if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return h.listen(listener, ""), nil
}

// ListenTCP listens on a loopback address. A client's first line must be the token; with "", a random one is made.
func (h *Host) ListenTCP(address, token string) (*Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if err != nil || !net.ParseIP(host).IsLoopback() {
		return nil, fmt.Errorf("apphost: %q is no loopback address with a port, such as 127.0.0.1:7000", address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	} else if token == "" {
		token = rand.Text()
	}
	return h.listen(listener, token), nil
}

func (h *Host) listen(listener net.Listener, token string) *Listener {
	ctx, cancel := context.WithCancel(context.Background())
	l, off := &Listener{listener: listener, token: token, end: cancel}, h.turnOn()
	l.work.Go(func() {
		defer off()
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil { // as when the app is out of descriptors
				time.Sleep(100 * time.Millisecond)
				continue
			}
			l.work.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { conn.Close() })()
				if in := bufio.NewReader(conn); l.admits(conn, in) {
					_ = h.Serve(ctx, in, patient{conn}) // how a client leaves is its own affair
				}
			})
		}
	})
	return l
}

func (l *Listener) admits(conn net.Conn, in *bufio.Reader) bool {
	if l.token == "" {
		return true
	}
	_ = conn.SetReadDeadline(time.Now().Add(10 * time.Second)) // a closed connection fails below
	line, err := in.ReadSlice('\n')
	return err == nil && subtle.ConstantTimeCompare([]byte(strings.TrimSpace(string(line))), []byte(l.token)) == 1 && conn.SetReadDeadline(time.Time{}) == nil
}

// patient drops a client that has stopped reading, which would otherwise hold up the notifications of the others.
type patient struct{ net.Conn }

func (p patient) Write(message []byte) (int, error) {
	_ = p.SetWriteDeadline(time.Now().Add(2 * time.Second)) // a closed connection fails below
	n, err := p.Conn.Write(message)
	if err != nil {
		p.Close()
	}
	return n, err
}

// Addr is where it listens.
func (l *Listener) Addr() net.Addr { return l.listener.Addr() }

// Token is what a client must send first, or "".
func (l *Listener) Token() string { return l.token }

// Close hangs up on every client, and returns once their calls have.
func (l *Listener) Close() error {
	err := l.listener.Close()
	l.end()
	l.work.Wait()
	return err
}

// Start turns the host on if the environment asks for that, and otherwise does nothing. stop is never nil.
//
//	APPHOST=unix:PATH         a Unix socket
//	APPHOST=tcp:HOST:PORT     loopback TCP, with the token in APPHOST_TOKEN
//	APPHOST=stdio             the standard streams
//	APPHOST_ANNOUNCE=FOLDER   loopback TCP, whose address and token go into a file there. Vise sets this.
func (h *Host) Start() (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	undo := []func(){cancel}
	stop = sync.OnceFunc(func() {
		for _, each := range undo {
			each()
		}
	})
	keep := func(l *Listener, err error) (*Listener, error) {
		if err == nil {
			undo = append(undo, func() { l.Close() })
		}
		return l, err
	}
	switch network, address, _ := strings.Cut(os.Getenv("APPHOST"), ":"); {
	case network == "":
	case network == "stdio":
		go func() { _ = h.ServeStdio(ctx) }() // the app outlives its client
	case network == "unix":
		_, err = keep(h.ListenUnix(address))
	case network == "tcp" && os.Getenv("APPHOST_TOKEN") != "":
		_, err = keep(h.ListenTCP(address, os.Getenv("APPHOST_TOKEN")))
	default:
		err = errors.New("apphost: APPHOST must be unix:PATH, stdio, or tcp:HOST:PORT with APPHOST_TOKEN")
	}
	if folder := os.Getenv("APPHOST_ANNOUNCE"); folder != "" && err == nil {
		var l *Listener
		if l, err = keep(h.ListenTCP("127.0.0.1:0", "")); err == nil {
			file := filepath.Join(folder, strconv.Itoa(os.Getpid())+"-"+rand.Text()[:6]+".json")
			raw, _ := json.Marshal(map[string]any{"name": h.name, "pid": os.Getpid(), "network": "tcp", "address": l.Addr().String(), "token": l.Token()})
			undo, err = append(undo, func() { os.Remove(file) }), os.WriteFile(file, raw, 0o600)
		}
	}
	if err != nil {
		stop()
	}
	return stop, err
}
