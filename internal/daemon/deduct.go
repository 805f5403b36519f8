package daemon

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/limits"
)

const (
	// slight is a delay that is not worth deducting, such as the usual start of a server.
	slight = 250 * time.Millisecond
	// leastLeft is what a call keeps of its wait, however late it reaches the server.
	leastLeft = time.Second
)

// deduct takes the time that a call spent on its way, or on a server that died, off its wait. It
// leaves alone arguments that the server is to refuse.
func deduct(req dispatch.Request, wait, spent time.Duration) (dispatch.Request, time.Duration) {
	if spent < slight || wait <= leastLeft {
		return req, wait
	}
	var args map[string]json.RawMessage
	if len(req.Args) > 0 && json.Unmarshal(req.Args, &args) != nil {
		return req, wait
	}
	if args == nil {
		args = map[string]json.RawMessage{}
	}
	if given, ok := args["wait"]; ok && string(given) != "null" {
		if seconds, err := strconv.ParseFloat(strings.Trim(string(given), `" `), 64); err != nil || !(seconds > 0) {
			return req, wait
		}
	}
	left := max(wait-spent, leastLeft).Truncate(slight)
	args["wait"] = strconv.AppendFloat(nil, left.Seconds(), 'f', -1, 64)
	shorter := req
	shorter.Args, _ = json.Marshal(args)    // each value was JSON a moment ago
	if len(shorter.Args) > limits.Message { // escapes can swell them
		return req, wait
	}
	return shorter, left
}
