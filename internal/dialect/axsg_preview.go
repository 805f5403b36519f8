package dialect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/live"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

// pathOf takes a file URI, or a path as it is.
func pathOf(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return uri
	} else if drive := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(drive) != "" {
		return drive
	}
	return u.Path
}

func projectContext(ctx context.Context, ws *workspace.Workspace, a struct {
	URI           string `json:"uri" required:"true" doc:"A file URI"`
	WorkspaceRoot string `json:"workspaceRoot" doc:"Where a relative uri begins"`
}) (reply, error) {
	name := pathOf(a.URI)
	if !filepath.IsAbs(name) {
		name = filepath.Join(pathOf(a.WorkspaceRoot), name)
	}
	c, err := ws.Live.ContextOf(ctx, name)
	if err != nil {
		return fail(err)
	} else if c.Project == "" {
		return fail(dispatch.Detailed{"message": "No project holds that file.", "uri": a.URI})
	}
	return data(object{"projectPath": absolute(ws, c.Project), "projectDirectory": absolute(ws, c.Folder), "filePath": absolute(ws, c.Path), "targetPath": c.Relative})
}

type textArg struct {
	Text *string `json:"xamlText" required:"true" doc:"The document's whole source"`
}

// startArgs go to a XAML preview host as they are.
type startArgs struct {
	HostAssemblyPath    *string `json:"hostAssemblyPath" required:"true" doc:"Empty, but for XAML"`
	PreviewerToolPath   *string `json:"previewerToolPath" required:"true" doc:"Empty, but for XAML"`
	SourceAssemblyPath  *string `json:"sourceAssemblyPath" required:"true" doc:"Empty, but for XAML"`
	XAMLFileProjectPath string  `json:"xamlFileProjectPath" required:"true" doc:"The document's path in its project"`
	textArg
	DotNetCommand     string  `json:"dotNetCommand" default:"dotnet"`
	RuntimeConfigPath string  `json:"runtimeConfigPath,omitempty"`
	DepsFilePath      string  `json:"depsFilePath,omitempty"`
	SourceFilePath    string  `json:"sourceFilePath,omitempty" doc:"The document's file"`
	CompilerMode      string  `json:"previewCompilerMode" enum:"avalonia|sourceGenerated|auto" default:"avalonia"`
	Width             float64 `json:"previewWidth,omitempty"`
	Height            float64 `json:"previewHeight,omitempty"`
	Scale             float64 `json:"previewScale,omitempty" doc:"For XAML"`
}

func pictured(shown live.Shown, fields object) reply {
	return reply{Data: fields, Pictures: each(shown.Outcome.Pictures, func(p ui.Picture) dispatch.Image { return dispatch.Image{PNG: p.PNG, File: p.File} })}
}

func previewStart(ctx context.Context, ws *workspace.Workspace, a startArgs) (reply, error) {
	var settings object
	raw, _ := json.Marshal(a) // it is plain data
	if err := json.Unmarshal(raw, &settings); err != nil {
		return fail(err)
	}
	name := a.XAMLFileProjectPath
	if _, err := ws.Roots.Own(ctx, name); err != nil {
		name = strings.TrimLeft(name, `/\`) // AXSG begins a path in a project with a slash
	}
	shown, err := ws.Live.StartSession(ctx, cmp.Or(a.SourceFilePath, name), *a.Text, settings)
	if err == nil && shown.View != "" && a.Width > 0 && a.Height > 0 {
		if _, _, err = act(ctx, ws, shown.View, ui.Step{Action: "resize", Value: fmt.Sprintf("%.0fx%.0f", a.Width, a.Height)}); err == nil {
			shown, err = ws.Live.Reload(ctx, live.Change{Text: a.Text})
		}
	}
	fields := session(ws)
	fields["lastError"], fields["lastException"] = describeFault(shown.Fault)
	return pictured(shown, fields), err
}

// session gives the fields of the current resource. A document that Vise renders has no address but that of its picture.
func session(ws *workspace.Workspace) object {
	s, status := ws.Live.Session(), ws.Live.PreviewStatus()
	if s.URL == "" && status.Active && status.Picture != "" {
		s.URL = roots.URL(status.Picture)
	}
	fields := object{"previewUrl": orNull(s.URL), "sessionId": orNull(s.ID), "transportPort": orNull(s.TransportPort), "previewPort": orNull(s.PreviewPort), "updatedAtUtc": nil}
	for _, name := range []string{"previewCompilerMode", "sourceAssemblyPath", "xamlFileProjectPath"} {
		fields[name] = s.Settings[name]
	}
	if !status.Updated.IsZero() {
		fields["updatedAtUtc"] = stamp(status.Updated)
	}
	return fields
}

func describeFault(f *live.Fault) (message, exception any) {
	switch {
	case f == nil:
		return nil, nil
	case f.Detail != nil:
		return f.Message, f.Detail
	}
	return f.Message, object{"exceptionType": nil, "message": f.Message, "lineNumber": orNull(f.Line), "linePosition": nil}
}

func previewStatus(_ context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	fields, status := session(ws), ws.Live.PreviewStatus()
	fields["phase"], fields["isSessionActive"], fields["hostExitCode"], fields["lastUpdateSucceeded"] = status.Phase, status.Active, nil, nil
	if fields["lastError"], fields["lastException"] = describeFault(status.Fault); status.Settled > 0 {
		fields["lastUpdateSucceeded"] = status.Shown == status.Settled
	}
	return data(fields)
}

var errNoPreview = errors.New("no preview is active. axsg.preview.start starts one")

func previewReload(ctx context.Context, ws *workspace.Workspace, a struct {
	textArg
	TimeoutMs int `json:"timeoutMs"`
}) (reply, error) {
	if !ws.Live.PreviewStatus().Active {
		return fail(errNoPreview)
	}
	limited, cancel := context.WithTimeout(ctx, cmp.Or(time.Duration(a.TimeoutMs)*time.Millisecond, limits.DialectWait))
	defer cancel()
	shown, err := ws.Live.Reload(limited, live.Change{Text: a.Text})
	fields := object{"succeeded": err == nil && shown.Fault == nil, "completedAtUtc": stamp(time.Now())}
	switch fields["error"], fields["exception"] = describeFault(shown.Fault); {
	case err == nil:
		return pictured(shown, fields), nil
	case limited.Err() != nil:
		fields["error"], fields["exception"] = "The time is up. The outcome will be in axsg://preview/session/events.", nil
	default:
		fields["error"] = dispatch.Sentence(err)
	}
	return data(fields)
}

func previewUpdate(_ context.Context, ws *workspace.Workspace, a textArg) (reply, error) {
	if !ws.Live.PreviewStatus().Active {
		return fail(errNoPreview)
	}
	_, err := ws.Live.Update(live.Change{Text: a.Text})
	return reply{Data: object{"accepted": true}}, err
}

func previewStop(_ context.Context, ws *workspace.Workspace, _ none) (reply, error) {
	return data(object{"stopped": ws.Live.StopPreview()})
}
