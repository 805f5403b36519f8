package backend

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/vise-ide/vise/internal/backend/roslyn"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/roots"
)

// findOwn finds Vise's own C# server for the newest SDK, and compiles it if this is its first use.
func (f *Finder) findOwn(ctx context.Context, name, dir string) (Found, error) {
	dotnet, err := f.Toolchain(ctx, f.Table().Language[f.Table().Program[name].Language], dir)
	if err != nil {
		return Found{}, err
	}
	var stamp string // changes when an SDK is installed or removed
	if resolved, err := filepath.EvalSymlinks(dotnet); err == nil {
		if info, err := os.Stat(filepath.Join(filepath.Dir(resolved), "sdk")); err == nil {
			stamp = info.ModTime().String()
		}
	}
	listing, err := f.ask(ctx, []string{dotnet, "--list-sdks"}, filepath.Dir(dotnet), nil, stamp)
	if err != nil {
		return Found{}, fmt.Errorf("%s is unavailable: %w", name, err)
	}
	sdk, err := roslyn.Newest(dotnet, listing)
	if err != nil {
		return Found{}, &MissingError{Name: name, Unfit: []string{err.Error()}, Hint: f.Table().Program[name].Hint}
	}
	folder := filepath.Join(f.Home.Backends(), name+"-"+sdk.Edition())
	found := Found{Path: dotnet, Args: sdk.Args(folder), Built: folder}
	if roots.Exists(folder) {
		return found, nil
	}
	// The compiler goes on if the call runs out of time, or a short wait would never see it end.
	caller.Progress(ctx, fmt.Sprintf("compiling %s for the .NET SDK %s", name, sdk.Version))
	detached := caller.With(context.Background(), caller.From(ctx))
	select {
	case result := <-f.builds.DoChan(folder, func() (any, error) { return nil, f.compile(detached, name, sdk, folder) }):
		return found, result.Err
	case <-ctx.Done():
		return Found{}, fmt.Errorf("%s is still starting: it is compiled on first use. Repeat the call, with a longer wait if need be", name)
	}
}

func (f *Finder) compile(ctx context.Context, name string, sdk roslyn.SDK, folder string) error {
	unlock, err := f.lock(ctx, name, folder)
	if err != nil {
		return err
	}
	defer unlock()
	if roots.Exists(folder) {
		return nil
	}
	stage := folder + partialSuffix
	if err := os.RemoveAll(stage); err != nil {
		return err
	}
	command, err := sdk.Stage(stage)
	if err == nil {
		var printed string
		if printed, err = proc.Output(ctx, proc.Spec{Command: command, Dir: stage, Env: caller.From(ctx).Env}); err != nil {
			err = fmt.Errorf("%w%.600s", err, printed)
		}
	}
	if err != nil {
		return errors.Join(fmt.Errorf("%s could not be compiled with the .NET SDK %s: %w. %s", name, sdk.Version, err, f.Table().Program[name].Hint), os.RemoveAll(stage))
	}
	return os.Rename(stage, folder)
}
