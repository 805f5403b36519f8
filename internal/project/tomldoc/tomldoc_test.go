package tomldoc

import (
	"strings"
	"testing"
)

func TestAnEditAndItsReverseKeepEveryOtherByte(t *testing.T) {
	isNew := func(value string) bool { return value == "new" }
	for before, after := range map[string]string{
		"[a]\nlist = [\"x\"] # kept\n":                       "[a]\nlist = [\"x\", \"new\"] # kept\n",
		"[a]\nlist = []\n":                                   "[a]\nlist = [\"new\"]\n",
		"[ a ]\nlist = [\n\t'x', # why\n]\n\n[b]\nlist=[]\n": "[ a ]\nlist = [\n\t'x', # why\n\t\"new\",\n]\n\n[b]\nlist=[]\n",
		"a.list = [ \"x\" ]":                                 "a.list = [ \"x\", \"new\" ]",
	} {
		for _, nl := range []string{"\n", "\r\n"} {
			before, after := strings.ReplaceAll(before, "\n", nl), strings.ReplaceAll(after, "\n", nl)
			if got, err := Put(before, "a", "list", "new", isNew); got != after {
				t.Errorf("Put in %q gave %q, %v", before, got, err)
			}
			if got, err := Drop(after, "a", "list", isNew); got != before {
				t.Errorf("Drop in %q gave %q, %v", after, got, err)
			}
		}
	}
}

func TestSetAndDelete(t *testing.T) {
	const before = "[a]\r\nx = \"\"\"\r\n[b]\r\n\"\"\" # kept\r\n\r\n# About b.\r\n[b.k]\r\ny = 1\r\n"
	after := strings.Replace(before, "kept\r\n", "kept\r\nk = 2\r\n", 1)
	if got, err := Set(before, "a", "k", "2"); got != after {
		t.Errorf("Set gave %q, %v", got, err)
	}
	if got, err := Delete(after, "a", "k"); got != before {
		t.Errorf("Delete gave %q, %v", got, err)
	}
	if got, err := Set("a = { x = 1 }\n", "a", "k", "2"); err == nil {
		t.Errorf("an inline table was broken: %q", got)
	}
}
