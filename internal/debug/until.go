package debug

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Until is a sign that a program is up, at which Start returns though the program has not stopped:
// output that matches a regular expression, or ":port" taking connections on loopback. "exit" adds
// nothing, since Start waits for that anyway.
type Until struct {
	output *regexp.Regexp
	port   string
}

// UnmarshalText lets a tool declare an argument as an Until.
func (u *Until) UnmarshalText(raw []byte) (err error) {
	port, isPort := strings.CutPrefix(string(raw), ":")
	if _, err := strconv.ParseUint(port, 10, 16); isPort && err == nil {
		u.port = port
	} else if string(raw) != "exit" {
		if _, err = regexp.Compile(string(raw)); err != nil {
			return fmt.Errorf("until is no regular expression: %w", err)
		}
		u.output = regexp.MustCompile("(?m)" + string(raw))
	}
	return err
}

// wait waits for a stop, for the end, or for until; and reports whether it was until.
func (ses *session) wait(ctx context.Context, until Until) bool {
	ses.await(ctx, func(now status) bool { return now.state != Starting })
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { // ends with ctx
		ses.await(ctx, settled)
		cancel()
	}()
	if until.port == "" {
		return ses.job.Await(ctx, until.output, 0)
	}
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) { // nothing announces a listener
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort("localhost", until.port)); err == nil {
			conn.Close()
			return true
		}
	}
	return false
}
