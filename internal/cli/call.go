package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/daemon"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/limits"
)

type callCommand struct {
	workspaceFlag
	Tool string   `arg:"" help:"The tool; vise tools lists them."`
	Args []string `arg:"" optional:"" help:"key=value pairs (repeat a key for a list), or one JSON object, or - to read that from stdin."`
	JSON bool     `help:"Print data in place of text."`
}

func (c *callCommand) Run(ctx context.Context) error {
	req := dispatch.Request{Tool: c.Tool, Caller: caller.Local("cli", everyEffect...), JSON: c.JSON}
	var response dispatch.Response
	var err error
	if req.Args, err = arguments(ctx, c.Args); err != nil {
		response = dispatch.Respond(req, 0, nil, err)
	} else {
		response = daemon.NewClient(c.Workspace, servedTools()).Call(ctx, req, nil)
	}
	if fmt.Println(response.Text); response.Aside != "" {
		fmt.Fprintln(os.Stderr, response.Aside)
	}
	for _, image := range response.Images {
		if !c.JSON { // which names it
			fmt.Println(image.File)
		}
	}
	if response.IsError {
		return errReported
	}
	return nil
}

// errNotUTF8 refuses bytes that kong or JSON would replace, and an edit then write, without a word.
var errNotUTF8 = errors.New("the arguments must be UTF-8, whatever the encoding of the files")

// arguments makes a JSON object of the words of a command line. Values stay strings, since dispatch
// reads each by its argument's type.
func arguments(ctx context.Context, words []string) (json.RawMessage, error) {
	if len(words) == 1 && words[0] == "-" {
		// Nothing ends a read of a terminal, and there is nothing to clean up yet.
		defer context.AfterFunc(ctx, func() { os.Exit(exitInterrupted) })()
		data, err := io.ReadAll(io.LimitReader(os.Stdin, limits.Message+1))
		if err != nil {
			return nil, err
		}
		return object(bytes.TrimPrefix(data, []byte("\uFEFF")))
	}
	if len(words) == 1 && strings.HasPrefix(strings.TrimSpace(words[0]), "{") {
		return object([]byte(words[0]))
	}
	values := map[string]any{}
	for _, word := range words {
		key, value, ok := strings.Cut(word, "=")
		if !ok || key == "" || strings.HasPrefix(key, "{") {
			return nil, fmt.Errorf("give the arguments as key=value pairs or as one JSON object, not as %.60q", word)
		}
		switch earlier := values[key].(type) {
		case string:
			values[key] = []string{earlier, value}
		case []string:
			values[key] = append(earlier, value)
		default:
			values[key] = value
		}
	}
	return json.Marshal(values)
}

func object(data []byte) (json.RawMessage, error) {
	if len(data) > limits.Message {
		return nil, fmt.Errorf("the arguments are larger than the limit of %d MB", limits.Message>>20)
	}
	if !utf8.Valid(data) {
		return nil, errNotUTF8
	}
	var raw json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		return nil, fmt.Errorf("the arguments must be one JSON object: %w", err)
	}
	return raw, nil
}
