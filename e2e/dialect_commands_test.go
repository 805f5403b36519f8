//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/dialect"
	"github.com/vise-ide/vise/internal/visetest"
)

func TestEveryVisualStudioCommand(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "gopls", "dlv", "chromium")
	w := dialectSample(t, "shop")
	c, fee := speak(t, w, &tally{dialect: dialect.VS}, "--allow", "run", "--tools", "core,debug"), w.Read("fee.go")
	var ran []string
	do := func(line string, patterns ...string) {
		t.Helper()
		name, args, _ := strings.Cut(line, " ")
		ran = append(ran, name)
		c.text("execute_command", pairs("command", name, "args", args), patterns...)
	}
	pausedIn := func(function string) {
		t.Helper()
		c.await("debug_get_callstack", nil, `"frames":\[\{[^}]*"functionName":"[\w.]*`+function+`"`)
	}

	w.Write("fee.go", strings.Replace(fee, "\n\n", "\n\nimport \"os\"\n\n", 1))
	do("File.OpenFile fee.go")
	do("Edit.RemoveAndSort")
	fileIs(t, w, "fee.go", fee)
	w.Write("fee.go", strings.Replace(fee, "n / 10", "n   /   10", 1))
	do("Edit.FormatDocument")
	fileIs(t, w, "fee.go", fee)
	do("Edit.GoTo 4:6")
	do("Edit.FindAllReferences", `Fee has 2 references`)
	do("Refactor.Rename Levy")
	do("Edit.Undo")
	fileIs(t, w, "fee.go", fee)
	do("Edit.Redo")
	visetest.Match(t, w.Read("main.go"), `return Levy\(30\)`)
	do("File.SaveAll", `^Nothing is unsaved`)
	do("File.SaveSelectedItems", `^Nothing is unsaved`)
	do("File.OpenFile main.go")
	do("Edit.GoTo 7:32")
	do("Edit.GoToDefinition", `"definitionLine":4`)

	page := visetest.Browse(t, w.Panel().URL)
	page.Await(`document.getElementById("documents").textContent === "fee.gomain.go:7"`)
	do("File.Close")
	page.Await(`document.getElementById("documents").textContent === "fee.go:4"`)
	page.Click("#document-0")
	page.Shows("is a tenth")

	do("Build.BuildSolution", `"success":true`)
	do("Build.RebuildSolution", `"success":true`)
	w.Write("shop", "what go build leaves")
	if do("Build.CleanSolution"); isThere(w, "shop") {
		t.Error("the program is left")
	}
	do("TestExplorer.RunAllTests", `"failed":1`)
	w.Write("../hang", "#!/bin/sh\nexec sleep 600\n")
	must(t, os.Chmod(w.Path("../hang"), 0o755))
	building := speak(t, w.WithEnv("GOFLAGS=-toolexec="+w.Path("../hang")), c.seen).Begin("build_solution", nil)
	visetest.Descendant(t, w.ServerPid(), "sleep 600")
	do("Build.Cancel", `^Stopped 1 build`)
	building(`was stopped`)

	w.Write("main.go", strings.Replace(w.Read("main.go"), "func main() { println(Card{}.Pay()) }", "func main() {\n\tprintln(Card{}.Pay())\n\tfor {\n\t}\n}", 1))
	do("Project.SetAsStartUpProject main.go")
	do("File.OpenFile main.go")
	do("Edit.GoTo 10")
	do("Debug.ToggleBreakpoint")
	do("Debug.DisableAllBreakpoints")
	c.json("breakpoint_list", nil, "breakpoints.*.enabled=false")
	do("Debug.EnableAllBreakpoints")
	do("Debug.Start")
	pausedIn("main")
	do("Debug.StepInto")
	pausedIn("Pay")
	c.json("parallel_tasks_list", nil, "activeTaskCount~^[1-9]", "taskRelatedThreads.*.topFrame~Pay")
	do("Debug.StepOut")
	pausedIn("main")
	do("Debug.Restart")
	pausedIn("main")
	do("Debug.StepOver", `main.go:11`)
	c.text("console_read", nil, `^3$`)
	do("Debug.ToggleBreakpoint", `removed`)
	do("Debug.Start", `is running`)
	do("Debug.BreakAll", `is paused`)
	do("Debug.StopDebugging")
	c.json("debug_get_mode", nil, "mode=Design")
	do("Debug.ToggleBreakpoint")
	do("Debug.Start")
	pausedIn("main")
	do("Debug.DetachAll")
	c.await("console_read", nil, `^3`)
	c.json("process_list_debugged", nil, "count=0")
	do("Debug.DeleteAllBreakpoints")
	c.json("breakpoint_list", nil, "count=0")
	w.Connect("--allow", "run").OK("debug_step", step("stop"))
	w.Write("main.go", strings.Replace(w.Read("main.go"), "\tfor {\n\t}\n", "", 1))
	do("Debug.StartWithoutDebugging", `exited with code 0`, `^3$`)
	do("Window.CloseAllDocuments")
	c.Fails("execute_command", pairs("command", "Edit.FormatDocument"), `^No document is open`)

	for name := range strings.SplitSeq(found(t, c.Fails("execute_command", pairs("command", "View.Toolbox")), `^Commands: (.*)\.$`), ", ") {
		if !slices.Contains(ran, name) {
			t.Errorf("%s has not been run", name)
		}
	}
}

func TestVSPassesAFilterToDotnet(t *testing.T) {
	t.Parallel()
	visetest.NeedsCommand(t, "dotnet")
	w := visetest.New(t)
	w.Unpack("testdata/ecosystems/dotnet.txtar")
	w.Copy(filepath.Join(visetest.Repository(), "e2e", "testdata", "dotnet", "adapter"), "../adapter")
	w.Write("../nuget.config", w.Read("nuget.config"))
	c := speak(t, w.WithEnv("ALLOWED_DIRECTORIES="+w.Path("../adapter")), &tally{dialect: dialect.VS})
	c.json("test_run", pairs("filter", "(FullyQualifiedName~Tenth)|(FullyQualifiedName~Later)", "timeout", 300), "passed=1", "skipped=1", "total=2")
	c.json("test_results", nil, "results.outcome:Passed.testName=Shop.Tests.FeeTests.Tenth")
}

func TestVSShowsAnAppWithNoDisplay(t *testing.T) {
	t.Parallel()
	needsDesktop(t, "gi")
	w := drive(t, "form").w
	c := speak(t, w, &tally{dialect: dialect.VS}, "--allow", "run", "--workspace", w.Dir)
	c.text("execute_command", pairs("command", "Project.SetAsStartUpProject", "args", "form_gtk.py"))
	c.text("debug_start_without_debugging", nil)
	c.json("ui_find_elements", pairs("name", "Twin"), "count=2")
}
