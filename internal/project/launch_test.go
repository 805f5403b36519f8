package project_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/visetest"
	"github.com/vise-ide/vise/internal/workspace"
)

type request = project.LaunchRequest

// launchCase is a request, and a pattern for what comes of it: its title and output, or its error.
type launchCase struct {
	request request
	want    string
}

func checkLaunches(t *testing.T, archive string, cases []launchCase) {
	t.Helper()
	parent, _ := filepath.EvalSymlinks(t.TempDir())
	root := filepath.Join(parent, "my wörk")
	tree, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(root, tree); err != nil {
		t.Fatal(err)
	}
	ws := workspace.Open(root, home.Dir(t.TempDir()))
	defer ws.Close()
	ws.Backends.Home, _ = home.Locate()
	ctx := caller.With(t.Context(), caller.Local("test"))
	before := len(ws.Files.Matching("*"))
	for _, c := range cases {
		t.Run(c.request.Program+c.request.Test, func(t *testing.T) {
			c.request.Scratch = t.TempDir()
			if c.request.Near != "" {
				c.request.Near = filepath.Join(root, c.request.Near)
			}
			launch, err := ws.Projects.Prepare(ctx, c.request)
			if err != nil {
				visetest.Match(t, "error: "+err.Error(), c.want)
				return
			}
			command := []string{launch.Program}
			if launch.Module != "" {
				command = []string{launch.Toolchain, "-m", launch.Module}
			} else if launch.Language.Name == "python" {
				command = []string{launch.Toolchain, launch.Program}
			}
			log := new(proc.Buffer)
			if _, err := proc.Run(ctx, proc.Spec{Command: append(command, launch.Args...), Dir: launch.Dir, Env: launch.Env, Log: log}); err != nil {
				t.Fatal(err)
			}
			visetest.Match(t, launch.Title+" => "+strings.Join(strings.Fields(log.Tail(50)), " "), c.want)
		})
	}
	if after := ws.Files.Matching("*"); len(after) != before {
		t.Errorf("files were left in the workspace: %v", after)
	}
}

func TestPrepareGo(t *testing.T) {
	checkLaunches(t, `
-- go.mod --
module example.com/shop
go 1.22
-- go.work --
go 1.22
use .
-- cmd/till/main.go --
package main
import ("fmt"; "os"; "path/filepath")
func main() { dir, _ := os.Getwd(); fmt.Println("till", os.Args[1:], os.Getenv("A"), filepath.Base(dir)) }
-- cmd/till/gen.go --
//go:build ignore

package main
func main() { println("gen") }
-- cmd/broken/main.go --
package main
func main() { println("é", nope) }
-- cart/cart_test.go --
package cart
import ("fmt"; "os"; "testing")
func TestTotal(t *testing.T) {
	_, err := os.Stat("cart_test.go")
	for _, name := range []string{"a b", "a b+"} { t.Run(name, func(t *testing.T) { fmt.Println("ran", t.Name(), err) }) }
}
func TestTotals(t *testing.T) { fmt.Println("wrong") }
func TestSame(t *testing.T) { fmt.Println("cart") }
-- cart/slow_test.go --
//go:build slow

package cart
import "testing"
func TestSlow(t *testing.T) { println("slow") }
-- apart/go.mod --
module apart
-- apart/apart_test.go --
package apart
import "testing"
func TestSame(t *testing.T) { println("apart") }
`, []launchCase{
		{request{}, `2 programs to choose from.*\ncmd/broken\ncmd/till$`},
		{request{Near: "cmd/till/main.go"}, `^cmd/till => till \[\] my wörk$`},
		{request{Program: `cmd\till`, Args: []string{"-x", "y"}, Env: caller.Env{"A=1"}, Cwd: "cart"}, `till \[-x y\] 1 cart$`},
		{request{Program: "example.com/shop/cmd/till"}, `=> till`},
		{request{Program: "cmd/till/main.go"}, `=> till`},
		{request{Program: "cmd/till/gen.go"}, `=> gen$`},
		{request{Program: "./cmd/broken"}, `1 error:\ncmd/broken/main.go:2:28  func main.*\n  undefined: nope`},
		{request{Program: "cart"}, `cart is not a program.*The programs are: cmd/broken, cmd/till`},
		{request{Program: "-toolexec=a.b/c"}, `there is no program`},
		{request{Program: "../other"}, `Access denied`},
		{request{Program: "till", Env: caller.Env{"A"}}, `KEY=value`},
		{request{Test: "TestTotal/a_b+"}, `=> ran TestTotal/a_b\+ <nil> PASS$`},
		{request{Test: "TestSame"}, `2 tests to choose from.*\ncart/cart_test.go#TestSame\napart/apart_test.go#TestSame`},
		{request{Test: "apart/apart_test.go#TestSame"}, `=> apart PASS$`},
		{request{Test: "TestSame", Near: "cart/cart.go"}, `=> cart PASS$`},
		{request{Test: "TestTotl"}, `Did you mean "TestTotal"`},
		{request{Test: "TestSlow"}, `left out of the build`},
		{request{Test: "TestSlow", BuildArgs: []string{"-tags=slow"}}, `=> slow PASS$`},
	})
}

func TestPreparePython(t *testing.T) {
	visetest.Needs(t, "pytest")
	checkLaunches(t, `
-- app/pyproject.toml --
-- app/tool.py --
if __name__ == "__main__":
    print("tool")
-- app/src/shop/__init__.py --
NAME = "shop"
-- app/src/shop/__main__.py --
from . import NAME
print(NAME)
-- app/test_cart.py --
import pytest

class Base:
    def test_total(self):
        print("ran", type(self).__name__)

class TestCart(Base): pass
class TestBag(Base): pass

@pytest.mark.parametrize("n", [1, "a.b"])
def test_each(n):
    print("each", n)
-- app/test_broken.py --
import nowhere
def test_broken(): pass
`, []launchCase{
		{request{}, `2 programs to choose from.*\napp/src/shop/__main__.py\napp/tool.py$`},
		{request{Program: "tool.py", Project: "app"}, `^app/tool.py => tool$`},
		{request{Program: "shop"}, `=> shop$`},
		{request{Program: "shop", BuildArgs: []string{"-O"}}, `build_args would have no effect`},
		{request{Program: "app/src/shop"}, `=> shop$`},
		{request{Program: "platform"}, `^platform => \w`},
		{request{Program: "nowhere"}, `there is no program "nowhere"`},
		{request{Test: "test_each"}, `^app/test_cart.py::test_each => each 1 .each a.b . 2 passed`},
		{request{Test: "app/test_cart.py::test_each[a.b]"}, `=> each a.b . 1 passed`},
		{request{Test: "test_cart.py::TestBag::test_total"}, `=> ran TestBag . 1 passed`},
		{request{Test: "TestCart::test_total"}, `=> ran TestCart . 1 passed`},
		{request{Test: "app.test_cart.TestBag.test_total"}, `=> ran TestBag . 1 passed`},
		{request{Test: "test_cart.TestCart.test_total"}, `=> ran TestCart . 1 passed`},
		{request{Test: "test_total"}, `2 tests to choose from.*\napp/test_cart.py::TestCart::test_total\n`},
		{request{Test: "test_totl"}, `Did you mean "test_total"`},
		{request{Test: "test_broken"}, `app/test_broken.py:1  import nowhere\n  ModuleNotFoundError`},
	})
}
