package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

// A kit is the shop of testdata/ecosystems with one set of tools. In each, a function returns n / 10
// and a program prints it. Of three tests, "tenth" checks it, "other" passes and "later" is skipped.
type kit struct {
	name, command string
	source, tests string // its files
	check, says   string // the line of the test that fails, and what it says
	die           string // a statement that ends the process
	category      string // which picks one test
	uncovered     string // a line that no test runs
	task, listed  string // a task that prints "fee 3 big", and what `projects` shows
	interpreted   bool   // its tests run though it does not compile
	unnamed       bool   // a crash is not pinned to its test
	setUp         func(*testing.T, *visetest.Workspace)
}

var kits = []kit{
	{
		name: "dotnet", command: "dotnet", source: "Shop/Fees.cs", tests: "Tests/FeeTests.cs", check: "Assert.Equal(3", says: `Actual: +6`,
		die: `System.Environment.FailFast("gone");`, category: "slow", task: "Big one", listed: `(?s)Shop\.slnx.*Tests/Tests\.csproj.*Shop`,
		setUp: func(_ *testing.T, w *visetest.Workspace) {
			w.Copy(filepath.Join(visetest.Repository(), "e2e", "testdata", "dotnet", "adapter"), "../adapter")
			w.Write("../nuget.config", w.Read("nuget.config"))
			w.Env = w.Env.With("ALLOWED_DIRECTORIES=" + w.Path("../adapter"))
		},
	},
	{
		name: "gradle", command: "gradle", source: "shop/src/main/java/shop/Fees.java", tests: "shop/src/test/java/shop/FeesTest.java",
		check: "assertEquals", says: `but was: <6>`, die: "System.exit(3);", category: "slow", listed: `shop/build\.gradle`, unnamed: true,
		setUp: func(t *testing.T, w *visetest.Workspace) {
			debianRepository(t)
			w.Write("gradle.properties", "org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n")
			w.Env = w.Env.With("GRADLE_USER_HOME=" + w.Path("../gradle"))
		},
	},
	{
		name: "maven", command: "mvn", source: "shop/src/main/java/shop/Fees.java", tests: "shop/src/test/java/shop/FeesTest.java",
		check: "assertEquals", says: `but was: <6>`, die: "System.exit(3);", category: "slow", listed: `shop/pom\.xml`, unnamed: true,
		setUp: func(t *testing.T, w *visetest.Workspace) {
			// Maven copies what it needs from this folder, and asks no registry.
			w.Write("../settings.xml", fmt.Sprintf("<settings><localRepository>%s</localRepository><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>file://%s</url></mirror></mirrors></settings>",
				w.Path("../repository"), debianRepository(t)))
			w.Write(".mvn/maven.config", "--settings="+w.Path("../settings.xml")+"\n")
			w.Env = w.Env.With("MAVEN_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
		},
	},
	{
		name: "go", command: "go", source: "fees.go", tests: "fees_test.go", check: "t.Errorf", says: `got 6`, die: "os.Exit(3);", uncovered: "func main", listed: `go\.mod`,
	},
	{
		name: "node", command: "node", source: "fees.ts", tests: "fees.test.ts", check: "strictEqual", says: `6 !== 3`, die: "process.exit(3);",
		uncovered: "unused", task: "big", listed: `package\.json`, interpreted: true, setUp: linkModules,
	},
	{
		name: "vitest", command: "node", source: "fees.ts", tests: "fees.test.ts", check: "toBe", says: `expected 6 to be 3`, die: `process.kill(process.pid, "SIGKILL");`,
		uncovered: "unused", listed: `package\.json`, interpreted: true, unnamed: true, setUp: linkModules,
	},
	{
		name: "jest", command: "node", source: "fees.js", tests: "fees.test.js", check: "toBe", says: `Received: 6`, die: `process.kill(process.pid, "SIGKILL");`,
		uncovered: "unused", listed: `package\.json`, interpreted: true, setUp: linkModules,
	},
	{
		name: "pytest", command: "python3", source: "fees.py", tests: "test_fees.py", check: "assert fee", says: `6\.0 == 3`, die: "os._exit(3);",
		category: "slow", uncovered: "print", listed: `pyproject\.toml`, interpreted: true,
	},
	{
		name: "unittest", command: "python3", source: "fees.py", tests: "tests.py", check: "assertEqual", says: `6\.0 != 3`, die: "os._exit(3);",
		listed: `Python`, interpreted: true,
	},
	{
		name: "cargo", command: "cargo", source: "shop/src/lib.rs", tests: "shop/src/lib.rs", check: "assert_eq", says: `left: 6`, die: "std::process::abort();",
		category: "ignored", uncovered: "unused", listed: `(?s)app/Cargo\.toml.*shop`,
	},
	{
		name: "cmake", command: "cmake", source: "fees.c", tests: "fees_test.c", check: "assert(fee", says: `fee\(30\) == 3`, die: "__builtin_trap();",
		category: "slow", uncovered: "unused", listed: `CMakeLists\.txt`,
	},
}

func linkModules(t *testing.T, w *visetest.Workspace) {
	must(t, os.Symlink(nodeModules(t), w.Path("node_modules")))
}

func debianRepository(t *testing.T) string {
	const path = "/usr/share/maven-repo"
	if _, err := os.Stat(path + "/org/junit/jupiter"); err != nil {
		visetest.Unavailable(t, fmt.Errorf("JUnit is taken from Debian's packages: %w", err))
	}
	return path
}

func (k kit) workspace(t *testing.T) *visetest.Workspace {
	visetest.NeedsCommand(t, k.command)
	if k.command == "python3" {
		visetest.Needs(t, "pytest", "pyright")
	}
	w := visetest.New(t)
	if w.Unpack(filepath.Join("testdata", "ecosystems", k.name+".txtar")); k.setUp != nil {
		k.setUp(t, w)
	}
	return w
}

// lineOf gives a pattern for path:line of the first line that holds some text.
func lineOf(w *visetest.Workspace, file, part string) string {
	before, _, _ := strings.Cut(w.Read(file), part)
	return fmt.Sprintf(`%s:%d\b`, q(file), strings.Count(before, "\n")+1)
}

func TestEveryEcosystem(t *testing.T) {
	for _, k := range kits {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			w := k.workspace(t)
			c, right := w.Connect("--allow", "run"), w.Read(k.source)
			expect := func(tool string, args visetest.Args, patterns ...string) {
				t.Helper()
				answer, _ := c.Call(tool, slow(args))
				t.Logf("%s %v\n%s", tool, args, answer)
				for _, pattern := range patterns {
					if !regexp.MustCompile("(?m)" + pattern).MatchString(answer) {
						t.Errorf("no match for `%s` in that answer", pattern)
					}
				}
			}
			expect("projects", visetest.Args{}, k.listed)
			expect("projects", visetest.Args{"show": "tests"}, `^3 tests`, `(?i)tenth`)

			w.Write(k.source, strings.Replace(right, "n / 10", "missing / 10", 1))
			line := "return missing"
			before, _, _ := strings.Cut(w.Read(k.source), "missing")
			column := len(before) - strings.LastIndexByte(before, '\n')
			expect("build", visetest.Args{}, `^Build FAILED: 1 error`, fmt.Sprintf(`^%s:%d  %s`, lineOf(w, k.source, line), column, line))
			if !k.interpreted {
				expect("test", visetest.Args{}, `(?i)did not build`, lineOf(w, k.source, line))
			}

			w.Write(k.source, strings.Replace(right, "n / 10", "n / 5", 1))
			expect("test", visetest.Args{}, `^Tests FAILED: 1 failed, 1 passed, 1 skipped`, `(?i)tenth.*\(new\)`, lineOf(w, k.tests, k.check), k.says)
			expect("test", visetest.Args{"results": "last"}, `1 failed`, k.says)
			expect("test", visetest.Args{"failed": true, "repeat": 2}, `^Tests FAILED: 1 failed, 0 passed`, `still failing`, `2 of 2`)

			w.Write(k.source, strings.Replace(right, "return n / 10", "if (n > 0) { "+k.die+" }; return n / 10", 1))
			if k.command == "python3" {
				w.Write(k.source, strings.Replace(right, "return n / 10", k.die, 1))
			}
			expect("test", visetest.Args{}, `^Tests FAILED: .*1 crashed`, map[bool]string{false: `(?i)tenth`}[k.unnamed])

			w.Write(k.source, right)
			if k.uncovered != "" {
				expect("test", visetest.Args{"coverage": k.source}, `^Tests OK: 2 passed, 1 skipped`, k.uncovered)
			} else {
				expect("test", visetest.Args{}, `^Tests OK: 2 passed, 1 skipped`)
			}
			expect("test", visetest.Args{"filter": `[tT]ent+h$`}, `^Tests OK: 1 passed \(`)
			expect("test", visetest.Args{"filter": "absent;$(x)"}, `^Nothing ran: no test matched`)
			if k.category != "" {
				expect("test", visetest.Args{"category": k.category}, `^Tests OK: 1 passed \(`)
			}
			expect("run", visetest.Args{"program": map[string]string{"cmake": "app"}[k.name], "args": []string{"-x;$(y)"}, "until": "exit"}, `^fee 3 -x;\$\(y\)$`)
			if k.task != "" {
				expect("run", visetest.Args{"task": k.task, "until": "exit"}, `fee 3 big$`)
			}
		})
	}
}

// Rust's harness prints a finished test's name and its verdict apart, so an abort can come between them.
func TestCargoBlamesNoTestWhoseVerdictWasCutOff(t *testing.T) {
	t.Parallel()
	k := kits[slices.IndexFunc(kits, func(k kit) bool { return k.name == "cargo" })]
	w := k.workspace(t)
	w.Write(k.source, strings.Replace(w.Read(k.source), "return n / 10", `use std::io::Write;
		let mut out = std::io::stdout().lock();
		out.write_all(b"test tests::other ... ").and(out.flush()).unwrap();
		if n > 0 { std::process::abort(); }
		return n / 10`, 1))
	c := w.Connect()
	for _, run := range []struct {
		args   []string
		blamed string
	}{
		{nil, "tests::tenth"},
		{[]string{"--", "--test-threads", "1"}, "tests::tenth"},
		{[]string{"--", "--test-threads=2"}, "shop/src/lib.rs"},
	} {
		c.OK("test", slow(visetest.Args{"args": run.args}), `1 crashed`, `^`+q(run.blamed)+` \(.*crashed\)`)
	}
}
