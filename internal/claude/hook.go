package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/text"
)

// The events that Vise's hook is for, and the tools whose use it reviews.
const (
	BeforeTool   = "PreToolUse"
	Prompt       = "UserPromptSubmit"
	WritingTools = "Edit|Write|MultiEdit|NotebookEdit"
)

// HookInput is the part of a hook's stdin that Vise reads.
type HookInput struct {
	Event      string          `json:"hook_event_name"`
	Transcript string          `json:"transcript_path"`
	Cwd        string          `json:"cwd"`
	Tool       string          `json:"tool_name"`
	ToolInput  json.RawMessage `json:"tool_input,omitempty"`
}

// Writes reports whether the event is Claude's wish to change a file.
func (in HookInput) Writes() bool {
	return in.Event == BeforeTool && slices.Contains(strings.Split(WritingTools, "|"), in.Tool)
}

// HookOutput is what a hook prints as hookSpecificOutput. With no Event, it prints nothing.
type HookOutput struct {
	Event        string         `json:"hookEventName"`
	Decision     string         `json:"permissionDecision,omitempty"`
	Reason       string         `json:"permissionDecisionReason,omitempty"`
	UpdatedInput map[string]any `json:"updatedInput,omitempty"`
	Context      string         `json:"additionalContext,omitempty"`
}

// AskInTerminal leaves a change that Vise cannot review to Claude's own prompt, whatever its mode.
func AskInTerminal(why string) HookOutput {
	return HookOutput{Event: BeforeTool, Decision: "ask", Reason: "Review is on in Vise, which cannot show this change: " + why}
}

// hookRoom is within Claude's limit of 10,000 characters for one string.
const hookRoom = 6000

// Hook answers one event.
func (h *Host) Hook(ctx context.Context, in HookInput) (HookOutput, error) {
	h.noteTranscript(in.Transcript)
	switch {
	case in.Event == Prompt:
		return h.describeStops(ctx), nil
	case in.Writes() && h.Workspace.Desk.On():
		return h.review(ctx, in), nil
	}
	return HookOutput{}, nil
}

func (h *Host) describeStops(ctx context.Context) (out HookOutput) {
	paused := slices.DeleteFunc(h.Workspace.Debug.Overview().Sessions, func(s debug.Summary) bool { return s.State != debug.Paused })
	for _, session := range paused {
		args, _ := json.Marshal(map[string]any{"session": session.ID, "budget": hookRoom / 2 / len(paused)})
		if stop := h.Look(ctx, dispatch.Request{Tool: "debug_inspect", Args: args, Caller: caller.From(ctx)}); !stop.IsError {
			out.Event, out.Context = Prompt, out.Context+"\n"+stop.Text
		}
	}
	if out.Event != "" {
		out.Context = text.Clip("A program is paused in Vise's debugger."+out.Context, hookRoom)
	}
	return out
}

type replacement struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all"`
}

// toolInput has the fields of Write, Edit and MultiEdit.
type toolInput struct {
	Path    string  `json:"file_path"`
	Content *string `json:"content"`
	replacement
	Edits []replacement `json:"edits"`
}

// apply gives the text that the tool would write.
func (in toolInput) apply(content string) (string, error) {
	if in.Content != nil {
		return *in.Content, nil
	}
	if in.Edits == nil {
		in.Edits = []replacement{in.replacement}
	}
	for _, r := range in.Edits {
		old, now := strings.ReplaceAll(r.Old, "\r\n", "\n"), strings.ReplaceAll(r.New, "\r\n", "\n")
		if count := strings.Count(content, old); count == 0 || count > 1 && (!r.All || old == "") {
			return "", fmt.Errorf("old_string is in the file %s, so the change cannot be shown for review. Read the file, and repeat it with the exact text", text.Count(count, "time"))
		}
		content = strings.ReplaceAll(content, old, now)
	}
	return content, nil
}

func (h *Host) review(ctx context.Context, in HookInput) HookOutput {
	var input toolInput
	if err := json.Unmarshal(in.ToolInput, &input); err != nil || input.Path == "" {
		return AskInTerminal("it knows only Edit, Write and MultiEdit.")
	}
	if _, err := h.Workspace.Roots.Own(ctx, input.Path); err != nil { // it is no change in this workspace
		return HookOutput{}
	}
	accepted, err := h.propose(ctx, in.Tool, input.Path, input.apply)
	if err != nil {
		return HookOutput{Event: BeforeTool, Decision: "deny", Reason: text.Clip(dispatch.Sentence(err), hookRoom)}
	}
	out := HookOutput{Event: BeforeTool, Decision: "allow", Reason: "A person accepted it in Vise."}
	if accepted.Amended != "" {
		out.UpdatedInput = amended(in, input, accepted)
		out.Context = text.Clip("A person changed this edit before accepting it:\n"+accepted.Amended, hookRoom)
	}
	return out
}

// amended gives the whole input of the same tool, such that it writes what a person made of the change.
func amended(in HookInput, input toolInput, accepted *edit.Foreign) (updated map[string]any) {
	_ = json.Unmarshal(in.ToolInput, &updated) // it has been read before
	whole := map[string]any{"old_string": accepted.Before, "new_string": accepted.After, "replace_all": false}
	switch {
	case input.Content != nil:
		updated["content"] = accepted.Written
	case input.Edits != nil:
		updated["edits"] = []any{whole}
	default:
		maps.Copy(updated, whole)
	}
	return updated
}
