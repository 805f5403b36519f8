//go:build linux

package e2e

import (
	"archive/zip"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dialect"
	"github.com/vise-ide/vise/internal/visetest"
)

func dialectSample(t *testing.T, name string) *visetest.Workspace {
	w := visetest.New(t).WithEnv("DISPLAY=", "GOWORK=off")
	w.Unpack("testdata/dialect/" + name + ".txtar")
	return w
}

func codeInVS(t *testing.T, seen *tally) {
	visetest.Needs(t, "gopls")
	visetest.NeedsCommand(t, "make")
	w := dialectSample(t, "shop")
	c, fee := speak(t, w, seen, "--allow", "run", "--tools", "core"), w.Read("fee.go")
	c.json("get_status", nil, "solution.path="+w.Dir, "solutionState=Ready", "debuggerMode=Design", "activeDocument=<nil>")
	c.json("get_help", nil, "categories.category:Build.tools.0.name=build_solution")

	c.Fails("get_active_document", nil, `^No document is open`)
	c.text("file_open", pairs("path", "main.go", "line", 7))
	c.text("file_open", pairs("path", w.Path("fee.go"), "line", 4))
	c.json("get_active_document", nil, "path="+w.Path("fee.go"), "language=Go", "cursorLine=4", "lineCount=6", "readOnly=false")
	decoded(t, string(w.Panel().Ask("state", nil)), "documents.*.path=main.go fee.go")
	c.text("file_close", nil)
	c.json("get_active_document", nil, "name=main.go", "cursorLine=7")
	c.Fails("file_close", pairs("path", "fee.go"), `is not open`)

	c.json("file_read", pairs("path", "fee.go"), "content="+fee, "totalLines=6")
	c.json("file_read", pairs("path", "fee.go", "startLine", 5, "endLine", 99), "content=\treturn n / 10\n}", "endLine=6")
	c.Fails("file_read", pairs("path", "fee.go", "startLine", 7), `has only 6 lines`)
	c.Fails("file_read", pairs("path", "../secret"), `^Access denied`)
	c.Fails("file_write", pairs("path", ".git/hooks/pre-commit", "content", ""), `person`)
	c.text("file_write", pairs("path", "notes/[a]#b:3", "content", "one\r\ntwo two\r\n"))
	c.text("file_edit", pairs("path", "notes/[a]#b:3", "oldText", "one\ntwo", "newText", "$1\n2"))
	fileIs(t, w, "notes/[a]#b:3", "$1\r\n2 two\r\n")
	c.Fails("file_edit", pairs("path", "main.go", "oldText", "Card", "newText", ""), `more than once`)
	c.Fails("file_edit", pairs("path", "fee.go", "oldText", "n  /  10", "newText", ""), `must match exactly`)
	c.json("find_in_files", pairs("query", "fee("), "results.*.file=fee.go fee_test.go main.go", "results.1.text=if Fee(30) != 3 {", "truncated=false")
	c.json("find_in_files", pairs("query", `\bFee\b`, "useRegex", true, "matchCase", true, "filePattern", "F*.go;*.txt", "maxResults", 2), "filesSearched=2", "matchCount=2", "truncated=true")

	use := pairs("path", "main.go", "line", 7, "column", 32, "wait", 300)
	c.json("code_goto_definition", use, "definitionFile="+w.Path("fee.go"), "definitionLine=4", "definitionColumn=6")
	c.json("code_find_references", use, "references.*.line=6 7")
	c.json("code_goto_implementation", pairs("path", "main.go", "line", 3, "column", 23), "implementationLine=7")

	stage := func(fresh string) string {
		return c.json("edit_preview", pairs("path", "fee.go", "oldText", "n / 10", "newText", fresh), "status=Pending", "mode=partial_replacement", "diffSummary=+1 -1 lines").at("pendingId")
	}
	broken, rejected, stale := stage("missing"), stage("0"), stage("1")
	c.json("edit_reject", pairs("pendingId", rejected), "status=Rejected")
	c.Fails("edit_approve", pairs("pendingId", rejected), `discarded`)
	fileIs(t, w, "fee.go", fee)
	c.json("edit_approve", pairs("pendingId", broken), "filePath="+w.Path("fee.go"), "message~undefined: missing")
	c.Fails("edit_approve", pairs("pendingId", stale), `has changed since`)
	c.json("edit_list_pending", nil, "pendingEdits.*.status=Expired Rejected Approved", "pendingEdits.2.filePath="+w.Path("fee.go"))

	c.json("build_solution", nil, "success=false", "failedProjects=1")
	c.json("get_build_errors", nil, "totalCount=1", "errors.0.file="+w.Path("fee.go"), "errors.0.line=5", "errors.0.project=shop")
	c.json("error_list_get", nil, "errorCount=1", "errors.0.description~missing")
	c.json("error_list_get", pairs("severity", "warning"), "errorCount=0")
	c.json("output_read", pairs("pane", "build", "pattern", "UNDEFINED", "tail", 1), "returnedLines=1", "content~fee.go:5", "matchedLines~[1-9]")
	c.text("execute_command", pairs("command", "Edit.Undo"))
	fileIs(t, w, "fee.go", fee)
	c.json("build_project", pairs("name", "SHOP"), "success=true", "project=shop")
	c.json("rebuild", nil, "success=true", "failedProjects=0")
	w.Write("shop", "what go build leaves")
	if c.text("clean", nil); isThere(w, "shop") {
		t.Error("clean has left the program")
	}
	w.Write("extra.go", "//go:build extra\n\npackage main\n\nvar _ int = \"\"\n")
	c.json("build_configuration", pairs("configuration", "extra"), "activeConfiguration=extra", "available=[extra]")
	c.json("execute_command", pairs("command", "build.buildsolution"), "success=false", "message~extra.go:5")
	must(t, os.Remove(w.Path("extra.go")))

	c.json("test_discover", nil, "tests.*.name~TestTenth.*TestWrong.*TestLater", "testCount=3")
	c.json("test_run", nil, "success=false", "passed=1", "failed=1", "skipped=1", "failedTests.0.errorMessage~always wrong", "failedTests.0.stackTrace~fee_test.go:11")
	c.json("test_results", nil, "totalTests=3", "results.testName:TestTenth.outcome=Passed", "results.testName:TestLater.outcome=NotExecuted")
	c.json("test_run", pairs("filter", "FullyQualifiedName~Tent|Name=TestWrong&Name!~Wrong"), "success=true", "total=1")
	c.Fails("test_run", pairs("filter", "(Priority=1)"), `outside .NET, a filter is`)
	w.Write("slow_test.go", "package main\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n\nfunc TestSlow(*testing.T) { time.Sleep(time.Hour) }\n")
	c.json("test_run", pairs("filter", "Slow", "timeout", 2), "success=false", "message~ended before all tests were done")

	c.text("output_write", pairs("text", "first", "pane", "Notes"))
	c.text("output_write", pairs("text", "second", "pane", "notes"))
	c.json("output_read", nil, "panes=[Build Debug Tests Notes]")
	c.json("output_read", pairs("pane", "Notes", "tail", 1), "content=second", "totalLines=2", "truncated=true")
	c.text("output_clear", pairs("pane", "Notes"))
	c.json("output_read", pairs("pane", "Notes"), "totalLines=0")

	command := func(name, args string) visetest.Args { return pairs("command", name, "args", args) }
	c.text("execute_command", command("greet", `"Ada L"`), `hello Ada L`)
	fileIs(t, w, "greeting.txt", "hello Ada L\n")
	c.text("execute_command", command("chore", ""), `^swept`)
	c.Fails("execute_command", command("fail", ""), `^The task fail exited with code 2`)
	c.Fails("execute_command", command("View.Toolbox", ""), `^Commands: .*Debug.Start, `, `^Tasks: .*greet`)

	plain, reader := speak(t, w, seen), speak(t, w, seen, "--read-only")
	plain.Fails("execute_command", command("greet", ""), `the run permission is off`)
	plain.Fails("execute_command", command("Debug.Start", ""), `the run permission is off`)
	plain.text("execute_command", command("Window.CloseAllDocuments", ""))
	reader.json("get_status", nil, "activeDocument=<nil>")
	reader.Fails("file_write", pairs("path", "a", "content", ""), `read-only`)
	reader.Fails("execute_command", command("Build.CleanSolution", ""), `read-only`)
}

// publishPackage puts a package with no code into a feed beside the workspace.
func publishPackage(t *testing.T, w *visetest.Workspace, version string) {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	entry, err := archive.Create("Greeter.nuspec")
	must(t, err)
	fmt.Fprintf(entry, `<package><metadata><id>Greeter</id><version>%s</version><authors>A</authors><description>Greets</description></metadata></package>`, version)
	must(t, archive.Close())
	w.Write("../feed/Greeter."+version+".nupkg", packed.String())
}

func solutionInVS(t *testing.T, seen *tally) {
	visetest.NeedsCommand(t, "dotnet")
	w := dialectSample(t, "solution")
	publishPackage(t, w, "1.0.0")
	publishPackage(t, w, "2.0.0")
	c, app := speak(t, w, seen), w.Read("App/App.csproj")
	c.json("solution_info", nil, "fullName="+w.Path("Shop.slnx"), "projects.*.name=App", "startupProject=App")
	c.text("solution_close", nil)
	c.json("get_status", nil, "solutionState=NoSolution")
	c.Fails("project_list", nil, `^No solution is open`)
	c.text("solution_open", pairs("path", w.Path("Shop.slnx")))

	c.Fails("solution_add_project", pairs("projectPath", "Nope/Nope.csproj"), `^There is no file`)
	c.text("solution_add_project", pairs("projectPath", `Lib\Lib.csproj`))
	c.json("project_list", nil, "projects.*.uniqueName=App/App.csproj Lib/Lib.csproj", "projects.1.kind=C# library")
	c.text("project_add_reference", pairs("project", "app", "referencedProject", "lib"))
	c.json("project_info", pairs("name", "App"), "references=[Lib]", "items.*.path=App.csproj Program.cs", "properties.framework=net10.0")
	c.text("project_remove_file", pairs("project", "Lib", "filePath", "Words.cs"))
	visetest.Match(t, w.Read("Lib/Lib.csproj"), `Remove="Words.cs"`)
	c.text("project_add_file", pairs("project", "Lib", "filePath", "Words.cs"))
	lacks(t, w.Read("Lib/Lib.csproj"), `Remove=`)
	c.text("project_remove_reference", pairs("project", "App", "referenceName", "Lib"))
	fileIs(t, w, "App/App.csproj", app)

	c.json("nuget_search", pairs("query", "greet"), "packages.*.id=Greeter", "packages.0.version=2.0.0")
	c.json("nuget_install", pairs("project", "Lib", "packageId", "Greeter", "version", "1.0.0"), "success=true")
	c.json("nuget_list", pairs("project", "Lib"), "packages.0.packageId=Greeter", "packages.0.resolved=1.0.0")
	c.json("nuget_update", pairs("project", "Lib", "packageId", "Greeter", "version", "2.0.0"), "message~Greeter 2.0.0")
	visetest.Match(t, w.Read("Lib/Lib.csproj"), `"Greeter" Version="2.0.0"`)
	c.json("nuget_uninstall", pairs("project", "Lib", "packageId", "Greeter"), "message~no longer")
	lacks(t, w.Read("Lib/Lib.csproj"), `Greeter`)
	c.text("solution_remove_project", pairs("name", "Lib"))
	lacks(t, w.Read("Shop.slnx"), `Lib`)

	c.json("build_configuration", nil, "activeConfiguration=Debug", "activePlatform=Any CPU", "available~Release\\|Any CPU")
	c.json("build_configuration", pairs("configuration", "release"), "activeConfiguration=Release")
	if c.json("build_solution", nil, "success=true"); !isThere(w, "App/bin/Release/net10.0/App.dll") {
		t.Error("there is no release build")
	}
	c.json("test_results", pairs("trxPath", "old.trx"), "results.0.duration=00:00:01.2500000", "results.1.errorMessage=too few", "results.1.stdOut=noise", "failed=1")
}

func filesInVSC(t *testing.T, seen *tally) {
	visetest.Needs(t, "gopls")
	w := dialectSample(t, "shop")
	c := speak(t, w, seen)
	if read := c.result("read_file", pairs("filePath", "fee.go")).Content[0].(*mcp.TextContent); read.Text != w.Read("fee.go") || read.Meta["mimeType"] == nil {
		t.Errorf("read_file gives %+v", read)
	}
	c.Fails("read_file", pairs("filePath", "obj"), `folder|directory`)
	c.json("write_file", pairs("filePath", "a/b.txt", "newContent", "x"), "action=created", "filePath="+w.Path("a/b.txt"))
	c.json("write_file", pairs("filePath", "a/b.txt", "newContent", "a (b\n\t c) é a  (b c)"), "action=overwritten", "fileSize=21")
	c.json("search_replace_file", pairs("filePath", "a/b.txt", "oldContent", " a (b c)\n", "newContent", "$&$$"), "replacementCount=2")
	fileIs(t, w, "a/b.txt", "$&$$ é $&$$")
	c.Fails("search_replace_file", pairs("filePath", "a/b.txt", "oldContent", "$ &", "newContent", ""), `is not in`)

	w.Write("fee.go", "package main\n\n// Fee is a tenth.\nfunc Fee(n int) int { return n / len(\"😀😀\") }\n")
	symbol := func(file, name, kind string) visetest.Args {
		return pairs("filePath", file, "name", name, "type", kind, "wait", 300)
	}
	c.json("read_symbol", symbol("fee.go", "Fee", "function"), `symbolContent=func Fee(n int) int { return n / len("😀😀") }`, "range.start.line=3", "range.end.character=46")
	c.json("read_symbol", symbol("main.go", "Card", "class"), "symbolContent~Card struct")
	c.Fails("read_symbol", symbol("main.go", "Card", "function"), `It has: struct Card`)
	change := symbol("fee.go", "Fee", "function")
	change["newContent"] = "func Fee(int) int { return 1 }"
	c.json("edit_symbol", change, "changes.changedFiles.0="+w.Path("fee.go"), "changes.symbolPosition.uri=file://"+w.Path("fee.go"))
	fileIs(t, w, "fee.go", "package main\n\n// Fee is a tenth.\nfunc Fee(int) int { return 1 }\n")

	prompt, err := c.Session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "read_file", Arguments: map[string]string{"filePath": "fee.go"}})
	must(t, err)
	visetest.Match(t, prompt.Messages[0].Content.(*mcp.TextContent).Text, `read_file.*fee.go`)
}

func TestAllowedDirectoriesReplaceTheWorkspaceInVSC(t *testing.T) {
	t.Parallel()
	w := visetest.New(t)
	for _, name := range []string{".git/HEAD", "top.txt", "src/own.txt", "src2/near.txt", "../lib/far.txt"} {
		w.Write(name, name)
	}
	must(t, os.Symlink("../top.txt", w.Path("src/link.txt")))
	reaches := func(c speaker, allowed, denied string) {
		t.Helper()
		for name := range strings.FieldsSeq(allowed) {
			c.text("read_file", pairs("filePath", name), `\.txt$`)
		}
		for name := range strings.FieldsSeq(denied) {
			for tool, args := range map[string]visetest.Args{
				"read_file": {}, "write_file": {"newContent": ""}, "search_replace_file": {"oldContent": "txt", "newContent": ""},
				"read_symbol": {"name": "a", "type": "class"}, "edit_symbol": {"name": "a", "type": "class", "newContent": ""},
			} {
				args["filePath"] = name
				c.Fails(tool, args, `^Access denied`)
			}
		}
	}
	vsc := &tally{dialect: dialect.VSC}
	reaches(speak(t, w.WithEnv("ALLOWED_DIRECTORIES= src , "+w.Path("../lib"), "LOG_DIR=../logs"), vsc), "src/own.txt ../lib/far.txt", "top.txt src2/near.txt src/link.txt src/../top.txt")
	visetest.Match(t, w.Read("../logs/vise.log"), `tool=read_file failed=false`, `tool=write_file failed=true`)
	reaches(speak(t, w.In("src"), vsc), "own.txt", "../top.txt")
	reaches(speak(t, w.In("/").WithEnv("ALLOWED_DIRECTORIES="+w.Path("src2")), vsc), w.Path("src2/near.txt"), w.Path("top.txt"))
	speak(t, w.In("/"), vsc).Fails("read_file", pairs("filePath", w.Path("top.txt")), `never takes as a workspace`)
	w.Connect().OK("read", pairs("target", "top.txt")) // the others' lists are their own
	if len(w.Servers()) != 1 || isThere(w, "logs") {
		t.Errorf("the servers are %v, or a log is in the workspace", w.Servers())
	}
}

func TestNoDialectToolGetsPastReview(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "gopls")
	w := dialectSample(t, "shop").WithEnv("GOFLAGS=-mod=mod")
	for _, name := range []string{"lib", "used", "spare"} {
		w.Write(name+"/go.mod", "module "+name+"\n\ngo 1.22\n")
		w.Write(name+"/a.go", "package "+name+"\n")
	}
	w.Write("go.mod", "module shop\n\ngo 1.22\n\nrequire used v0.0.0\n\nreplace used => ./used\n")
	w.Write("go.work", "go 1.22\n\nuse (\n\t.\n\t./lib\n)\n")
	w.Write("c/CMakeLists.txt", "project(tool C)\nadd_executable(tool main.c more.c)\n")
	for _, name := range []string{"main", "more", "off"} {
		w.Write("c/"+name+".c", "int "+name+"(void);\n")
	}
	clients := map[string]speaker{dialect.VS: speak(t, w, &tally{dialect: dialect.VS}), dialect.VSC: speak(t, w, &tally{dialect: dialect.VSC}, "--review")}
	panel, before, vs := w.Panel(), w.Snapshot(), clients[dialect.VS]
	staged := vs.json("edit_preview", pairs("path", "new.txt", "content", "x", "wait", 300), "mode=full_replacement").at("pendingId")
	vs.text("file_open", pairs("path", "fee.go"))
	vs.text("execute_command", pairs("command", "Edit.GoTo", "args", "4:6"))
	sweep := map[string]visetest.Args{
		"vs-mcp/file_write":               pairs("path", "new.txt", "content", "x"),
		"vs-mcp/file_edit":                pairs("path", "fee.go", "oldText", "10", "newText", "5"),
		"vs-mcp/edit_approve":             pairs("pendingId", staged),
		"vs-mcp/execute_command":          pairs("command", "Refactor.Rename", "args", "Levy"),
		"vs-mcp/solution_add_project":     pairs("projectPath", "spare"),
		"vs-mcp/solution_remove_project":  pairs("name", "lib"),
		"vs-mcp/project_add_file":         pairs("project", "tool", "filePath", "off.c"),
		"vs-mcp/project_remove_file":      pairs("project", "tool", "filePath", "more.c"),
		"vs-mcp/project_add_reference":    pairs("project", "shop", "referencedProject", "lib"),
		"vs-mcp/project_remove_reference": pairs("project", "shop", "referenceName", "used"),
		"vs-mcp/nuget_install":            pairs("project", "shop", "packageId", "lib"),
		"vs-mcp/nuget_update":             pairs("project", "shop", "packageId", "used", "version", "v0.0.1"),
		"vs-mcp/nuget_uninstall":          pairs("project", "shop", "packageId", "used"),
		"vsc-mcp/write_file":              pairs("filePath", "fee.go", "newContent", ""),
		"vsc-mcp/search_replace_file":     pairs("filePath", "fee.go", "oldContent", "10", "newContent", "5"),
		"vsc-mcp/edit_symbol":             pairs("filePath", "fee.go", "name", "Fee", "type", "function", "newContent", ""),
	}
	stateOnly := strings.Fields(`focus_guard_set focus_guard_audit_clear solution_open solution_close build_configuration file_open file_close
		edit_preview edit_reject output_write output_clear web_console web_network web_disconnect`)
	for _, tool := range dialect.EveryTool() {
		if tool.Effect == caller.Write && sweep[tool.FullName()] == nil && !slices.Contains(stateOnly, tool.Name) {
			t.Errorf("%s writes, and is not swept", tool.FullName())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sweep)) {
		t.Log(name)
		own, tool, _ := strings.Cut(name, "/")
		answer := clients[own].Begin(tool, patient(sweep[name]))
		if panel.Pending(); !maps.Equal(before, w.Snapshot()) {
			t.Fatalf("%s has written while it waits", name)
		}
		panel.Reject("not now")
		answer(`rejected this change: not now`)
	}
	vs.Fails("file_write", pairs("path", "new.txt", "content", "x", "wait", 1), `review \d+ is pending.*Do not repeat it`)
	panel.Accept()
	visetest.Eventually(t, "the accepted file", func() bool { return isThere(w, "new.txt") })
}
