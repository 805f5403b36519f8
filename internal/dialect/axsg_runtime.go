package dialect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/live"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/workspace"
)

// hosted is what the running app says of a topic. With no app, it is the zero value.
type hosted struct {
	handle string          // by which live knows the app
	native json.RawMessage // the status of an app that embeds AXSG's own host

	// These are from an app that embeds apphost.
	App       string
	Documents []hostedDocument
	Selected  string
	Last      *hostedDocument
}

type hostedDocument struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
	Unsaved bool   `json:"unsaved,omitempty"`
	Error   string `json:"error,omitempty"`
	Line    int    `json:"line,omitempty"`
	Path    string `json:"path,omitempty"`
}

// runtimeOf asks the app at AXSG_RUNTIME_HOST, or else the latest that the workspace knows.
func runtimeOf(ctx context.Context, ws *workspace.Workspace, topic event.Topic) (h hosted, err error) {
	var status json.RawMessage
	if h.handle = caller.From(ctx).Env.Get("AXSG_RUNTIME_HOST"); h.handle != "" {
		var seen live.Seen
		seen, err = ws.Live.Inspect(ctx, live.Inspection{App: h.handle, Show: live.Show(topic)})
		status = seen.Value
	} else {
		h.handle, status, err = latestApp(ctx, ws, topic)
	}
	if err != nil || status == nil {
		return hosted{}, err
	}
	var theirs struct{ IsEnabled *bool }
	if json.Unmarshal(status, &theirs) == nil && theirs.IsEnabled != nil {
		h.native = status
	} else if json.Unmarshal(status, &h) != nil || h.App == "" {
		err = fmt.Errorf("the app's host is neither AXSG's nor apphost: it says %.200s", status)
	}
	return h, err
}

func latestApp(ctx context.Context, ws *workspace.Workspace, topic event.Topic) (handle string, status json.RawMessage, err error) {
	var all struct {
		Apps []struct {
			App, Error string
			Pid        int
			Status     json.RawMessage
		}
	}
	read, err := ws.Live.Answer(ctx, live.Query{URI: live.Scheme + string(topic) + "/status"})
	if err == nil {
		err = json.Unmarshal(read.Content, &all)
	}
	if err != nil || len(all.Apps) == 0 {
		return "", nil, err
	}
	latest := all.Apps[len(all.Apps)-1]
	if latest.Error != "" {
		return "", nil, errors.New(latest.Error)
	} else if latest.Pid != 0 {
		latest.App = fmt.Sprint(latest.Pid) // two apps may share a name
	}
	return latest.App, latest.Status, nil
}

// reporting makes a tool that passes on an AXSG app's status, and words any other's.
func reporting(ctx context.Context, ws *workspace.Workspace, topic event.Topic, word func(hosted) object) (reply, error) {
	h, err := runtimeOf(ctx, ws, topic)
	if h.native != nil {
		return reply{Data: h.native}, nil
	}
	return reply{Data: word(h)}, err
}

func (h hosted) state() string {
	switch {
	case h.App == "":
		return "Disabled"
	case h.Last == nil:
		return "Ready"
	case h.Last.Error != "":
		return "Failed"
	}
	return "Succeeded"
}

// operations gives the last result, which is all that apphost keeps outside its events.
func (h hosted) operations() []object {
	if h.Last == nil {
		return []object{}
	}
	return []object{{
		"operationId": h.Last.Version, "requestId": nil, "correlationId": nil, "state": h.state(), "startedAtUtc": nil, "completedAtUtc": nil,
		"request": object{"buildUri": h.Last.Name}, "result": h.Last, "diagnostics": only([]string{h.Last.Error}, func(s string) bool { return s != "" }),
	}}
}

func hotReloadStatus(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	return reporting(ctx, ws, event.HotReload, func(h hosted) object {
		fields := object{
			"isEnabled": h.App != "", "isIdePollingFallbackEnabled": false, "registeredTypeCount": len(h.Documents), "registeredBuildUriCount": len(h.Documents),
			"transportMode": nil, "lastTransportStatus": nil, "lastRemoteOperation": nil,
		}
		if h.App != "" {
			fields["transportMode"] = "apphost"
		}
		for _, operation := range h.operations() {
			fields["lastRemoteOperation"] = operation
		}
		for _, w := range ws.Consoles.Watched() {
			fields["isEnabled"], fields["transportMode"] = true, w.By
			fields["lastTransportStatus"] = describeWatching(w)
		}
		return fields
	})
}

func describeWatching(w console.Watching) object {
	latest := cmp.Or(w.Last, &console.Reload{Outcome: "watching"})
	return object{"kind": latest.Outcome, "transportName": w.By, "mode": w.By, "message": orNull(latest.Detail), "timestampUtc": nil, "isFallback": false, "exception": nil}
}

// designStatus has null for each option that apphost lacks.
func designStatus(h hosted) object {
	return object{"isEnabled": h.App != "", "registeredDocumentCount": len(h.Documents), "registeredApplierCount": len(h.Documents), "options": object{
		"persistChangesToSource": false, "useMinimalDiffPersistence": false, "waitForHotReload": nil, "hotReloadWaitTimeout": nil,
		"fallbackToRuntimeApplyOnTimeout": nil, "enableTracing": false, "maxHistoryEntries": 0,
	}}
}

func hotDesignStatus(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	return reporting(ctx, ws, event.HotDesign, designStatus)
}

// documents has each one's name as its buildUri.
func (h hosted) documents() []object {
	return each(h.Documents, func(d hostedDocument) object {
		return object{
			"rootTypeName": d.Name, "buildUri": d.Name, "sourcePath": d.Path, "liveInstanceCount": 1, "documentRole": "Root", "scopeHints": []string{h.App},
			"artifactKind": cmp.Or(live.KindOf(d.Path), strings.TrimPrefix(filepath.Ext(d.Path), ".")), "version": d.Version,
		}
	})
}

func designDocuments(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	h, err := runtimeOf(ctx, ws, event.HotDesign)
	if h.native == nil {
		return reply{Data: h.documents()}, err
	}
	seen, err := ws.Live.Inspect(ctx, live.Inspection{App: h.handle, Show: "documents"})
	return reply{Data: seen.Value}, err
}

type workspaceArgs struct {
	BuildURI string `json:"buildUri,omitempty" doc:"By default, the selected document or the first"`
	Search   string `json:"search,omitempty" doc:"Narrows the elements of an AXSG app"`
}

func designWorkspace(ctx context.Context, ws *workspace.Workspace, a workspaceArgs) (reply, error) {
	h, err := runtimeOf(ctx, ws, event.HotDesign)
	if err != nil {
		return fail(err)
	} else if h.native != nil {
		arguments, _ := json.Marshal(a) // it is plain data
		called, err := ws.Live.Call(ctx, h.handle, "axsg.hotDesign.workspace", string(arguments))
		if err == nil && called.Value == nil {
			err = errors.New("a debugged program has stopped before the app could answer")
		}
		return reply{Data: called.Value}, err
	}
	var shown struct{ Text *string }
	names := each(h.Documents, func(d hostedDocument) string { return d.Name })
	name := cmp.Or(a.BuildURI, h.Selected, cmp.Or(names...))
	if name != "" && !slices.Contains(names, name) {
		return failf("no running app has the document %.100q. The documents are: %s", name, cmp.Or(text.Some(names, 20), "none"))
	} else if name != "" {
		seen, err := ws.Live.Inspect(ctx, live.Inspection{App: h.handle, Show: "hotdesign", Name: name})
		if err = cmp.Or(err, json.Unmarshal(seen.Value, &shown)); err != nil {
			return fail(err)
		}
	}
	return data(object{
		"status": designStatus(h), "remote": nil, "mode": nil, "propertyFilterMode": nil, "hitTestMode": nil, "panels": nil, "canvas": nil,
		"activeBuildUri": orNull(name), "selectedElementId": nil, "canUndo": false, "canRedo": false, "currentXamlText": shown.Text,
		"documents": h.documents(), "elements": []object{}, "properties": []object{}, "toolbox": []object{},
		"partial": "Only an app with AXSG's own host has elements, properties and a toolbox.",
	})
}

func studioStatus(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	return reporting(ctx, ws, event.Studio, func(h hosted) object {
		scopes := each(only(h.Documents, func(d hostedDocument) bool { return d.Name == h.Selected }), func(d hostedDocument) object {
			return object{"scopeKind": "Document", "id": d.Name, "displayName": d.Name, "targetTypeName": nil, "buildUri": d.Name}
		})
		return object{
			"isEnabled": h.App != "", "sessionId": orNull(h.handle), "currentState": h.state(), "registeredDocumentCount": len(h.Documents),
			"activeScopeCount": len(scopes), "options": nil, "remote": nil, "scopes": scopes, "operations": h.operations(),
		}
	})
}
