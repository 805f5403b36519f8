// Package tools declares the native tools, one to a file: its arguments, its result, its handler
// and its wording. The work itself is done by the services below.
package tools

import "github.com/vise-ide/vise/internal/dispatch"

// All lists every tool, in the order of the reference.
var All = []*dispatch.Tool{
	// code
	statusTool, configureTool, readTool, searchTool, navigateTool, diagnosticsTool, editTool, refactorTool, changesTool,

	// build
	projectsTool, projectEditTool, packagesTool, buildTool, testTool, runTool, outputTool, controlTool,

	// debug
	debugTraceTool, debugTestTool, debugStartTool, debugBreakTool, debugStepTool, debugInspectTool, debugEvalTool, profileTool,

	// ui
	uiOpenTool, uiSnapshotTool, uiScreenshotTool, uiActTool, uiWaitTool, httpRequestTool,

	// live
	previewTool, appInspectTool, appCallTool,
}
