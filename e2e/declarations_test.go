//go:build unix

package e2e

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/vise-ide/vise/internal/visetest"
)

// toolEffects is the contract, stated apart from the declarations so that a slip in one shows.
var toolEffects = map[string]string{
	"status": "read", "read": "read", "search": "read", "navigate": "read", "diagnostics": "read",
	"edit": "write", "refactor": "write", "changes": "write",
	"projects": "read", "configure": "write", "project_edit": "write", "packages": "build",
	"build": "build", "test": "build", "run": "run", "output": "read", "control": "run",
	"debug_start": "run", "debug_step": "run", "debug_inspect": "read", "debug_eval": "run", "debug_break": "run", "debug_trace": "run",
	"debug_test": "run", "profile": "run",
	"ui_open": "run", "ui_snapshot": "read", "ui_screenshot": "read", "ui_act": "run", "ui_wait": "read", "http_request": "run",
	"preview": "run", "app_inspect": "read", "app_call": "run",
}

func TestDeclarationsAsSent(t *testing.T) {
	const mostTools, mostTokens, mostText = 35, 5000, 2048
	w := visetest.New(t)
	line := startRaw(t, w, "2025-11-25").ask(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	var list struct {
		Result struct {
			Tools []struct {
				Name, Description string
				InputSchema       map[string]any
				Annotations       struct{ ReadOnlyHint, IdempotentHint bool }
			}
		}
	}
	if err := json.Unmarshal([]byte(line), &list); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, tool := range list.Result.Tools {
		names = append(names, tool.Name)
		if tool.Description == "" || len(tool.Description) > mostText || tool.InputSchema["type"] != "object" {
			t.Errorf("%s needs a short description and an object as its schema", tool.Name)
		}
		checkPlainSchema(t, tool.Name, tool.InputSchema)
		// A client may skip its prompt for a read-only tool, and may repeat an idempotent one.
		if a := tool.Annotations; a.ReadOnlyHint != (toolEffects[tool.Name] == "read") || a.IdempotentHint {
			t.Errorf("%s has effect %q and annotations %+v", tool.Name, toolEffects[tool.Name], a)
		}
	}
	if want := slices.Sorted(maps.Keys(toolEffects)); !slices.Equal(names, want) {
		t.Errorf("the tools are %v, want %v", names, want)
	}

	tokens, err := codec.NewO200kBase().Count(line)
	t.Logf("tools/list: %d tools, %d bytes, %d tokens (o200k)", len(names), len(line), tokens)
	if err != nil || tokens > mostTokens || len(names) > mostTools {
		t.Errorf("tools/list may have %d tools and %d tokens (%v)", mostTools, mostTokens, err)
	}
	instructions := w.Connect().Session.InitializeResult().Instructions
	for _, named := range regexp.MustCompile(`\w+_\w+`).FindAllString(instructions, -1) {
		if !slices.Contains(names, named) {
			t.Errorf("the instructions name %s, which is no tool", named)
		}
	}
	if len(instructions) > mostText {
		t.Errorf("the instructions have %d bytes, and some clients cut them at %d", len(instructions), mostText)
	}
}

// checkPlainSchema allows only what every client accepts: no unions, references or lists of types.
func checkPlainSchema(t *testing.T, where string, schema map[string]any) {
	t.Helper()
	for keyword := range schema {
		if !slices.Contains(strings.Fields("type properties required items enum default description"), keyword) {
			t.Errorf("%s has the keyword %s", where, keyword)
		}
	}
	switch schema["type"] {
	case "string", "integer", "number", "boolean":
	case "array":
		items, _ := schema["items"].(map[string]any)
		checkPlainSchema(t, where+"[]", items)
	case "object":
		properties, ok := schema["properties"].(map[string]any)
		if !ok {
			t.Errorf("%s has no properties", where)
		}
		for name, property := range properties {
			inner, _ := property.(map[string]any)
			checkPlainSchema(t, where+"."+name, inner)
		}
	default:
		t.Errorf("%s has the type %v", where, schema["type"])
	}
}
