// Package jsonc reads JSON that may have comments and trailing commas.
package jsonc

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/vise-ide/vise/internal/limits"
)

// Parse gives a tree that keeps every byte, with a line feed added, since a line comment must end in one.
func Parse(content string) (hujson.Value, error) {
	if tooDeep(content) {
		return hujson.Value{}, fmt.Errorf("it is nested deeper than the limit of %d levels", limits.Nesting)
	}
	tree, err := hujson.Parse([]byte(content + "\n"))
	if err != nil {
		return hujson.Value{}, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return tree, nil
}

// Decode is json.Unmarshal for such a text.
func Decode(content string, into any) error {
	tree, err := Parse(content)
	if err != nil {
		return err
	}
	tree.Standardize()
	return json.Unmarshal(tree.Pack(), into)
}

// tooDeep guards hujson, which recurses with no bound. Nothing can recover from a full stack.
func tooDeep(content string) bool {
	for depth, rest := 0, content; rest != ""; {
		first := rest[0]
		switch rest = rest[1:]; {
		case first == '[' || first == '{':
			if depth++; depth > limits.Nesting {
				return true
			}
		case first == ']' || first == '}':
			depth--
		case first == '"':
			rest = afterString(rest)
		case first == '/' && strings.HasPrefix(rest, "/"):
			_, rest, _ = strings.Cut(rest, "\n")
		case first == '/' && strings.HasPrefix(rest, "*"):
			_, rest, _ = strings.Cut(rest[1:], "*/")
		}
	}
	return false
}

func afterString(rest string) string {
	for i := 0; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case '"':
			return rest[i+1:]
		}
	}
	return ""
}
