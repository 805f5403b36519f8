package job

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Until is what a call waits for: output that matches a regular expression, ":port" taking
// connections on loopback, or "exit". The zero value is none.
type Until struct {
	output *regexp.Regexp
	port   string
	exit   bool
}

// UnmarshalText lets a tool declare an argument as an Until.
func (u *Until) UnmarshalText(raw []byte) error {
	port, isPort := strings.CutPrefix(string(raw), ":")
	if _, err := strconv.ParseUint(port, 10, 16); isPort && err == nil {
		u.port = port
	} else if u.exit = string(raw) == "exit"; !u.exit {
		if _, err := regexp.Compile(string(raw)); err != nil {
			return fmt.Errorf("until is not a regular expression: %w", err)
		}
		u.output = regexp.MustCompile("(?m)" + string(raw))
	}
	return nil
}

// Given reports whether there is anything to wait for.
func (u Until) Given() bool { return u.exit || u.IsSign() }

// IsSign reports whether it is a pattern or a port, which may never come.
func (u Until) IsSign() bool { return u.output != nil || u.port != "" }

// Listening reports whether it is a port, and something takes connections there.
func (u Until) Listening(ctx context.Context) bool {
	if u.port == "" {
		return false
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort("localhost", u.port))
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// AwaitUntil is Await for any Until. It reports whether the pattern or the port came.
func (j *Job) AwaitUntil(ctx context.Context, u Until, from int64) bool {
	if u.port == "" {
		return j.Await(ctx, u.output, from)
	}
	for !u.Listening(ctx) {
		select {
		case <-time.After(20 * time.Millisecond): // nothing announces a listener
		case <-j.done:
			return false
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// Respond waits for until, and reports whether it came. With none, it waits until the program has
// neither printed nor computed for a moment, and gives up after patience.
func (j *Job) Respond(ctx context.Context, until Until, from int64, patience time.Duration) bool {
	if until.Given() {
		return j.AwaitUntil(ctx, until, from)
	}
	j.settle(ctx, from, patience)
	return false
}

func (j *Job) settle(ctx context.Context, from int64, patience time.Duration) {
	const (
		look   = 25 * time.Millisecond // nothing announces that a process has begun to wait
		moment = 250 * time.Millisecond
		silent = time.Second // in place of the moment, until it has printed something
	)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for end, quiet := from, time.Duration(0); quiet < silent && (quiet < moment || end == from); quiet += look {
		select {
		case <-time.After(look):
		case <-j.done:
			return
		case <-ctx.Done():
			return
		}
		if t := j.Terminal(); j.Log.End() > end || t != nil && t.Busy() {
			end, quiet = j.Log.End(), 0
		}
	}
}
