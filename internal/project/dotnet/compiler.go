package dotnet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/project/dotnet/msbuild"
)

// compilers keeps the C# compiler's server warm. The one that a build starts for itself ends with
// that build, as every descendant does, and a cold compiler takes seconds for each project. These
// leave when they have been idle for ten minutes, or with Vise. The zero value is ready.
type compilers struct {
	mu      sync.Mutex
	running map[string]*proc.Process // by the name of its pipe
}

// pipe gives the name by which a build in dir finds its server. Where none can be started, the build
// starts one under that name.
func (c *compilers) pipe(ctx context.Context, dotnet, dir string, env caller.Env) string {
	name := fmt.Sprintf("vise-%d-%s", os.Getpid(), home.Key(dotnet+files.Text(msbuild.Above(dir, "global.json"))))
	c.mu.Lock()
	defer c.mu.Unlock()
	if server := c.running[name]; server != nil {
		select {
		case <-server.Done():
		default:
			return name
		}
	}
	version, _ := proc.Output(ctx, proc.Spec{Command: []string{dotnet, "--version"}, Dir: dir, Env: env})
	resolved, _ := filepath.EvalSymlinks(dotnet)
	program := filepath.Join(filepath.Dir(resolved), "sdk", version, "Roslyn", "bincore", "VBCSCompiler.dll")
	if !project.IsFile(program) {
		return name
	}
	if server, err := proc.Start(proc.Spec{Command: []string{dotnet, "exec", program, "-pipename:" + name}, Dir: filepath.Dir(program), Env: env}); err == nil {
		if c.running == nil {
			c.running = map[string]*proc.Process{}
		}
		c.running[name] = server
	}
	return name
}
