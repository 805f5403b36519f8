package backend_test

import (
	"reflect"
	"testing"

	"github.com/vise-ide/vise/internal/backend"
)

func TestLayoutsAreThoseOfTheTable(t *testing.T) {
	var want []*backend.Layout
	for _, l := range backend.Builtin().Languages() {
		want = append(want, &l.Layout)
	}
	if got := backend.Layouts(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnOverlayReplacesOneFieldOfALayout(t *testing.T) {
	table, err := backend.Load("[language.go]\nRoots = [\"BUILD\"]")
	if err != nil {
		t.Fatal(err)
	}
	want := backend.Builtin().Language["go"].Layout
	if want.Roots = []string{"BUILD"}; !reflect.DeepEqual(table.Language["go"].Layout, want) {
		t.Errorf("got %v, want %v", table.Language["go"].Layout, want)
	}
}
