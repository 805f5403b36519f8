package backend

import (
	"slices"
	"strings"
	"testing"
)

func TestAnOverlayReplacesOnlyWhatItNames(t *testing.T) {
	table, err := Load("[Language.GO]\nSources = ['*.go2']\nsyntax.comment = ''\n[server.gopls.settings.gopls]\nbuildFlags = ['-tags=slow']\n",
		"[language.go]\ntitle = 'Mine'\n[task.Hello]\ncommand = ['echo']\n")
	if err != nil {
		t.Fatal(err)
	}
	got, builtin := table.Language["go"], Builtin().Language["go"]
	if got.Title != "Mine" || !slices.Equal(got.Sources, []string{"*.go2"}) || got.Syntax.Comment != "" {
		t.Errorf("the named fields are not set: %+v", got)
	}
	if !slices.Equal(got.Roots, builtin.Roots) || !slices.Equal(got.Syntax.Quotes, builtin.Syntax.Quotes) || len(table.Language) != len(Builtin().Language) {
		t.Errorf("other fields have changed: %+v", got)
	}
	before, _ := Builtin().Server["gopls"].Settings["gopls"].(map[string]any)
	if settings := table.Server["gopls"].Settings["gopls"].(map[string]any); len(settings) != len(before)+1 || settings["buildFlags"] == nil {
		t.Errorf("the settings are %v", settings)
	}
	if builtin.Title != "Go" || table.Task["Hello"] == nil {
		t.Errorf("the built-in title is %q, and the tasks are %v", builtin.Title, table.Task)
	}
}

func TestAWrongOverlayNamesItsFault(t *testing.T) {
	for overlay, want := range map[string]string{
		"\n[language.go]\nsorces = []":         "line 3: there is no key language.go.sorces",
		"[language.go]\nsources = '*.go'":      "line 2: ",
		"[language.go.debug]\nvendored = '(a'": "missing closing )",
		"[task.empty]":                         "[task.empty]: it has no command",
		"[language.go\n":                       "line 1: ",
		"[task.a]\ncommand = ['a']\n[task.a]":  "already",
	} {
		if _, err := Load(overlay); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, not %q", overlay, err, want)
		}
	}
}
