package display

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/x11"
)

// private is an X server that nobody sees, with a session bus of its own. It has no window manager. Both listen only
// on abstract sockets, which leave no file however they end.
type private struct {
	env     caller.Env // what a program needs to appear on it
	dir     string
	servers []*proc.Process
	conn    *x11.Conn // for as long as it lasts, the pictures of covered windows are kept
}

var (
	displayReady = text.NewPattern(`(?m)^(\d+)\n`)
	busReady     = text.NewPattern(`(?m)^(unix:\S+)\n`)
)

func (s *Service) startPrivate(ctx context.Context) (_ *private, err error) {
	ctx, cancel := context.WithTimeout(ctx, limits.BrowserStart)
	defer cancel()
	p := new(private)
	if p.dir, err = s.scratch.Folder(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	var cookie [16]byte
	rand.Read(cookie[:])
	authority := filepath.Join(p.dir, "authority")
	if err := os.WriteFile(authority, x11.Authority(cookie), 0o600); err != nil {
		return nil, err
	}
	// The server's own choice of a number could be that of a display whose socket is only a file.
	name := fmt.Sprintf(":%d", 1000+mathrand.IntN(50000))
	p.env = caller.Env{
		"DISPLAY=" + name, "XAUTHORITY=" + authority, "WAYLAND_DISPLAY=", "XDG_SESSION_TYPE=x11", "GDK_BACKEND=x11", "QT_QPA_PLATFORM=xcb",
		"NO_AT_BRIDGE=0", "GSK_RENDERER=cairo", showsItself,
	}
	start := func(program string, ready text.Pattern, env caller.Env, args ...string) (string, error) {
		found, err := s.backends.Find(ctx, program, s.backends.Workspace)
		if err != nil {
			return "", err
		}
		server, err := proc.Start(proc.Spec{Command: found.Command(args...), Dir: p.dir, Env: p.over(caller.From(ctx).Env).With(env...)})
		if err != nil {
			return "", err
		}
		p.servers = append(p.servers, server)
		said, err := server.AwaitLine(ctx, ready())
		if err != nil {
			err = fmt.Errorf("%s has not started: %w", program, err)
		}
		return said, err
	}
	_, err = start("Xvfb", displayReady, nil, name, "-displayfd", "1", "-auth", authority, "-nolisten", "tcp", "-nolisten", "unix", "-noreset", "-screen", "0", "1920x1200x24")
	if err != nil {
		return nil, err
	}
	if p.conn, err = x11.Dial(ctx, p.env); err != nil {
		return nil, err
	}
	// The bus starts AT-SPI's own, which would otherwise take the place of the person's socket.
	bus, err := start("dbus-daemon", busReady, caller.Env{"XDG_RUNTIME_DIR=" + p.dir, "GSETTINGS_BACKEND=memory"},
		"--session", "--nofork", "--nosyslog", "--print-address", "--address=unix:abstract=vise-"+rand.Text())
	if err != nil {
		return nil, err
	}
	p.env = p.env.With("DBUS_SESSION_BUS_ADDRESS=" + bus)
	return p, p.conn.KeepAll()
}

// over gives an environment with this display in place of its own. GTK 4 would take an empty address of a bus for a real one.
func (p *private) over(env caller.Env) caller.Env {
	return slices.DeleteFunc(env.With(p.env...), func(entry string) bool { return strings.HasPrefix(entry, "AT_SPI_BUS_ADDRESS=") })
}

func (p *private) works() bool {
	return !slices.ContainsFunc(p.servers, func(server *proc.Process) bool {
		select {
		case <-server.Done():
			return true
		default:
			return false
		}
	})
}

func (p *private) close() {
	if p.conn != nil {
		p.conn.Close()
	}
	for _, server := range slices.Backward(p.servers) {
		server.Stop()
	}
	os.RemoveAll(p.dir)
}
