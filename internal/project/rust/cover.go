package rust

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
)

// measuring gives the variables of a build that counts into scratch. It has a folder of its own, so
// that the user's next build is not from nothing.
func (e *Ecosystem) measuring(ctx context.Context, root, scratch string) caller.Env {
	return caller.Env{
		"RUSTFLAGS=" + strings.TrimSpace(caller.From(ctx).Env.Get("RUSTFLAGS")+" -Cinstrument-coverage"),
		"CARGO_TARGET_DIR=" + filepath.Join(e.StateDir, "cargo-coverage", home.Key(root)),
		"LLVM_PROFILE_FILE=" + filepath.Join(scratch, "%p-%m.profraw"),
	}
}

// readCounts uses the LLVM tools that go with the compiler, since no others read its format for sure.
func (t *tester) readCounts(ctx context.Context) error {
	spec, err := t.cargo(ctx, t.scope.Root)
	spec.Command = []string{"rustc", "--print=target-libdir"}
	libraries, failure := proc.Output(ctx, spec)
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	tools, scratch := filepath.Join(filepath.Dir(libraries), "bin"), filepath.Dir(t.env.Get("LLVM_PROFILE_FILE"))
	if backend.FilesIn(tools, "llvm-cov*") == nil {
		return errors.New("coverage needs Rust's LLVM tools. A person can install them with: rustup component add llvm-tools")
	}
	merged := filepath.Join(scratch, "all.profdata")
	spec.Command = append([]string{filepath.Join(tools, "llvm-profdata"), "merge", "-sparse", "-o", merged}, backend.FilesIn(scratch, "*.profraw")...)
	if err := project.Must(ctx, spec); err != nil {
		return err
	}
	spec.Command = []string{filepath.Join(tools, "llvm-cov"), "export", "-format=lcov", "-skip-functions", "-instr-profile=" + merged}
	for _, executable := range slices.Compact(slices.Sorted(slices.Values(t.built))) {
		spec.Command = append(spec.Command, "-object", executable)
	}
	report, err := proc.Output(ctx, spec)
	return cmp.Or(err, t.Covered.ReadLCOV(report, t.scope.Root))
}
