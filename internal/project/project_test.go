//go:build unix

package project_test

import (
	"testing"

	"github.com/vise-ide/vise/internal/project"
)

func TestAPathMayHaveEitherSlash(t *testing.T) {
	for _, one := range []struct{ dir, path, want string }{
		{"/w", `a\b/c`, "/w/a/b/c"},
		{"/w", `/w/a\..\b`, "/w/b"},
		{"/w", `/wide\a`, "/wide/a"},
		{`/w\x`, `a\b`, `/w\x/a/b`},
		{`/w\x`, `/w\x`, `/w\x`},
		{`/w\x`, `/w\x/a\b`, `/w\x/a/b`},
	} {
		if got := project.From(one.dir, one.path); got != one.want {
			t.Errorf("%s from %s is %s, want %s", one.path, one.dir, got, one.want)
		}
	}
}
