// Package tomldoc reads TOML manifests, and edits their text so that no other byte changes.
package tomldoc

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/text"
)

// Read decodes a file. One that is not there is empty.
func Read(path string, into any) error {
	content, err := files.Content(path)
	return cmp.Or(err, Decode(filepath.Base(path), content, into))
}

// Decode does that with a file's text.
func Decode(name, content string, into any) error {
	err := toml.Unmarshal([]byte(content), into)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("%s:%d is not valid: %s", name, line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return err
}

// Quote writes a string.
func Quote(value string) string { return strconv.Quote(value) }

// Key writes a key.
func Key(name string) string {
	if regexp.MustCompile(`^[\w-]+$`).MatchString(name) {
		return name
	}
	return Quote(name)
}

// An entry is a table's header, or a key with its value.
type entry struct {
	path       []string // with that of its table
	header     bool
	table      int    // how many parts of path are its table's
	start, end int    // of its whole lines
	items      []item // the strings of an array, or the one that it is
	array      bool
}

type item struct {
	value      string
	start, end int
}

func parse(content string) ([]entry, error) {
	var p unstable.Parser
	p.KeepComments = true
	p.Reset([]byte(content))
	var all []entry
	var table []string
	lineStart := func(at int) int { return strings.LastIndexByte(content[:at], '\n') + 1 }
	// An entry runs to the next expression, less the blank lines before that.
	closeLast := func(at int) {
		if n := len(all) - 1; n >= 0 && all[n].end == 0 {
			end := len(strings.TrimRight(content[:at], " \t\r\n"))
			all[n].end = min(end+strings.IndexByte(content[end:]+"\n", '\n')+1, len(content))
		}
	}
	for p.NextExpression() {
		node := p.Expression()
		if node.Kind == unstable.Comment {
			closeLast(lineStart(int(node.Raw.Offset)))
			continue
		}
		e := entry{header: node.Kind != unstable.KeyValue, start: -1}
		for keys := node.Key(); keys.Next(); {
			if e.path = append(e.path, string(keys.Node().Data)); e.start < 0 {
				e.start = lineStart(int(keys.Node().Raw.Offset))
			}
		}
		if closeLast(e.start); e.header {
			table = e.path
		} else {
			e.path, e.array = slices.Concat(table, e.path), node.Value().Kind == unstable.Array
			if v := node.Value(); v.Kind == unstable.String {
				e.items = []item{{string(v.Data), int(v.Raw.Offset), int(v.Raw.Offset + v.Raw.Length)}}
			}
			for values := node.Value().Children(); e.array && values.Next(); {
				if v := values.Node(); v.Kind == unstable.String {
					e.items = append(e.items, item{string(v.Data), int(v.Raw.Offset), int(v.Raw.Offset + v.Raw.Length)})
				}
			}
		}
		e.table = len(table)
		all = append(all, e)
	}
	closeLast(len(content))
	return all, p.Error()
}

func ending(content string) string { return text.NewDoc(content).Ending(1) }

// checked refuses an edit that the file's way of writing a table has made invalid.
func checked(content string) (string, error) {
	if err := toml.Unmarshal([]byte(content), new(map[string]any)); err != nil {
		return "", fmt.Errorf("the manifest is written in a way that Vise cannot change (%w). Use edit", err)
	}
	return content, nil
}

// Set gives the text with a key at the end of a table, which is added if need be. The value is TOML.
func Set(content, table, key, value string) (string, error) {
	path := strings.Split(table, ".")
	content, err := Delete(content, table, key)
	if err != nil {
		return "", err
	}
	nl, at := ending(content), -1
	line := Key(key) + " = " + value + nl
	if content != "" && !strings.HasSuffix(content, "\n") {
		content += nl
	}
	all, _ := parse(content) // Delete has parsed it
	for _, e := range all {
		if slices.Equal(e.path[:e.table], path) {
			at = e.end
		}
	}
	if at < 0 {
		if content != "" {
			content += nl
		}
		return checked(content + "[" + table + "]" + nl + line)
	}
	return checked(content[:at] + line + content[at:])
}

// SetString is Set for a string. One that is there is replaced where it stands.
func SetString(content, table, key, value string) (string, error) {
	all, _ := parse(content) // Set says what is wrong
	for _, e := range all {
		if !e.array && e.items != nil && slices.Equal(e.path, append(strings.Split(table, "."), key)) {
			return content[:e.items[0].start] + Quote(value) + content[e.items[0].end:], nil
		}
	}
	return Set(content, table, key, Quote(value))
}

// Delete gives the text without a key, however it is written.
func Delete(content, table, key string) (string, error) {
	all, err := parse(content)
	path := append(strings.Split(table, "."), key)
	for _, e := range slices.Backward(all) {
		if len(e.path) >= len(path) && slices.Equal(e.path[:len(path)], path) {
			content = content[:e.start] + content[e.end:]
		}
	}
	return content, err
}

func array(content, table, key string) (entry, bool, error) {
	all, err := parse(content)
	at := slices.IndexFunc(all, func(e entry) bool { return e.array && slices.Equal(e.path, append(strings.Split(table, "."), key)) })
	if at < 0 {
		return entry{}, false, err
	}
	return all[at], true, err
}

// Put gives the text with a string in an array: in place of the first that it replaces, or else last.
func Put(content, table, key, value string, replaces func(string) bool) (string, error) {
	e, found, err := array(content, table, key)
	if err != nil {
		return "", err
	}
	if !found {
		return Set(content, table, key, "["+Quote(value)+"]")
	}
	for _, old := range e.items {
		if old.value == value {
			return content, nil
		} else if replaces(old.value) {
			return content[:old.start] + Quote(value) + content[old.end:], nil
		}
	}
	if len(e.items) == 0 {
		at := e.start + strings.IndexByte(content[e.start:], '[') + 1
		return checked(content[:at] + Quote(value) + regexp.MustCompile(`^\s*\{`).ReplaceAllString(content[at:], ", $0"))
	}
	last := e.items[len(e.items)-1]
	lead := content[strings.LastIndexByte(content[:last.start], '\n')+1 : last.start]
	rest := regexp.MustCompile(`^(\s*,)?[ \t]*(#.*?)?\r?\n`).FindStringSubmatch(content[last.end:])
	if strings.TrimSpace(lead) != "" || rest == nil {
		return checked(content[:last.end] + ", " + Quote(value) + content[last.end:])
	}
	line, comma := lead+Quote(value)+",", ""
	if rest[1] == "" {
		line, comma = lead+Quote(value), ","
	}
	return checked(content[:last.end] + comma + rest[0] + line + ending(content) + content[last.end+len(rest[0]):])
}

// Drop gives the text without the strings of an array that fit.
func Drop(content, table, key string, fits func(string) bool) (string, error) {
	e, _, err := array(content, table, key)
	if err != nil {
		return "", err
	}
	for _, old := range slices.Backward(e.items) {
		if !fits(old.value) {
			continue
		}
		before, after := content[:old.start], content[old.end:]
		rest := regexp.MustCompile(`^[ \t]*,?[ \t]*(#.*?)?\r?\n`).FindString(after)
		switch lead := before[strings.LastIndexByte(before, '\n')+1:]; {
		case strings.TrimSpace(lead) == "" && rest != "":
			content = strings.TrimSuffix(before, lead) + after[len(rest):]
		case strings.HasPrefix(strings.TrimSpace(after), ","):
			content = before + regexp.MustCompile(`^\s*,[ \t]*`).ReplaceAllString(after, "")
		default:
			content = regexp.MustCompile(`,[ \t]*$`).ReplaceAllString(before, "") + after
		}
	}
	return checked(content)
}
