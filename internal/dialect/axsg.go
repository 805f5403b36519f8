package dialect

import (
	"cmp"
	"context"
	"slices"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/live"
	"github.com/vise-ide/vise/internal/workspace"
)

func axsgDialect() Dialect {
	return Dialect{
		Name: AXSG,
		Instructions: "This is Vise, with the tools and resources of AXSG's hosts. axsg.preview.start shows XAML through the user's own AXSG preview host, " +
			"and HTML, SVG, Markdown, Go templates, GTK and QML by itself. The runtime tools describe the running app. Subscribe to resources in place of polling.",
		Resources: axsgResources(),
		tools: func() []*dispatch.Tool {
			return slices.Concat(group("workspace",
				declare("axsg.preview.projectContext", caller.Read, "Give the project that owns a UI document, and the document's path in it.", projectContext),
			), group("runtime",
				declare("axsg.hotReload.status", caller.Read, "Tell whether the running app reloads its documents, and what it has last done.", hotReloadStatus),
				declare("axsg.hotDesign.status", caller.Read, "Tell whether the running app's documents can be changed live.", hotDesignStatus),
				declare("axsg.hotDesign.documents", caller.Read, "List the documents that the running app has registered.", designDocuments),
				declare("axsg.hotDesign.workspace", caller.Read, "Give the designer's view of one of those documents, with its live text.", designWorkspace, whole),
				declare("axsg.studio.status", caller.Read, "Give the state, scopes and latest operations of the running app's studio.", studioStatus),
			), group("preview",
				declare("axsg.preview.start", caller.Run, "Preview a document from the given text, in place of any other. Its extension says what the text is.", previewStart, slow),
				declare("axsg.preview.hotReload", caller.Run, "Give the preview another text, and wait to learn whether it applies.", previewReload, slow, quiet),
				declare("axsg.preview.update", caller.Run, "Give the preview another text, and leave the outcome to its status and events.", previewUpdate, quiet),
				declare("axsg.preview.stop", caller.Run, "End the preview.", previewStop, quiet),
			))
		},
	}
}

// Resource is one of a dialect's. It is read by a call of the unlisted tool that has its URI as a name.
type Resource struct {
	URI     string
	Follows string // a native URI, whose topic's changes are its own

	read handler[none]
}

func axsgResources() (all []Resource) {
	add := func(own, native string, read handler[none]) {
		all = append(all, Resource{"axsg://" + own, live.Scheme + native, read})
	}
	add("runtime/hotreload/status", "hotreload/status", hotReloadStatus)
	add("runtime/hotdesign/status", "hotdesign/status", hotDesignStatus)
	add("runtime/hotdesign/documents", "hotdesign/documents", designDocuments)
	add("runtime/studio/status", "studio/status", studioStatus)
	add("preview/session/status", "preview/status", previewStatus)
	add("preview/session/current", "preview/current", func(_ context.Context, ws *workspace.Workspace, _ none) (reply, error) { return data(session(ws)) })
	add("preview/session/events", "preview/events", eventsOf(event.Preview))
	for _, topic := range []event.Topic{event.HotReload, event.HotDesign, event.Studio} {
		add("runtime/"+string(topic)+"/events", string(topic)+"/events", eventsOf(topic))
	}
	return all
}

// Readers gives the tools by which every dialect's resources are read.
func Readers() (all []*dispatch.Tool) {
	for _, d := range All() {
		for _, r := range d.Resources {
			all = append(all, declare(r.URI, caller.Read, "", r.read, whole, func(s *dispatch.Spec) { s.Dialect = d.Name }))
		}
	}
	return all
}

// eventKinds has AXSG's name for each of Vise's kinds. An AXSG app's own pass as they are.
var eventKinds = map[event.Topic]map[string]string{
	event.Preview: {
		"starting": "startRequested", "start_failed": "startFailed", "requested": "updateRequested", "applied": "updateSucceeded", "failed": "updateFailed", "exited": "hostExited",
	},
	event.HotReload: {"watching": "statusChanged", "unwatched": "statusChanged", "applied": "reloaded", "restarted": "rudeEditDetected"},
	event.HotDesign: {"registered": "documentsChanged", "applied": "updateApplied", "saved": "statusChanged", "failed": "updateFailed"},
	event.Studio:    {"connected": "statusChanged", "disconnected": "statusChanged", "selected": "statusChanged"},
}

func eventsOf(topic event.Topic) handler[none] {
	const kept = 128
	return func(ctx context.Context, ws *workspace.Workspace, _ none) (reply, error) {
		if topic != event.Preview {
			_, _ = runtimeOf(ctx, ws, topic) // which joins the app; those so far are there without it
		}
		events, _, _ := ws.Events.Since(topic, 0)
		return reply{Data: each(last(events, kept), func(e event.Event) object {
			return object{"sequence": e.Sequence, "kind": cmp.Or(eventKinds[topic][e.Kind], e.Kind), "timestampUtc": stamp(e.Time), "message": orNull(e.Message), "data": e.Data}
		})}, nil
	}
}
