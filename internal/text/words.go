package text

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Count words a number of things: "1 caller", "3 matches".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %s", n, Plural(noun))
}

// Plural is the plural of a regular English noun.
func Plural(noun string) string {
	if strings.HasSuffix(noun, "ch") || strings.HasSuffix(noun, "s") {
		return noun + "es"
	}
	return noun + "s"
}

// Some lists the first few names and counts the rest.
func Some(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Clip shortens s to about size bytes, and counts what it cut.
func Clip(s string, size int) string {
	if len(s) <= size {
		return s
	}
	const note = len("…[+99999999 bytes]")
	keep := runeStart(s, max(size-note, 0))
	return fmt.Sprintf("%s…[+%d bytes]", s[:keep], len(s)-keep)
}

// runeStart moves an offset back to the start of the character that holds it.
func runeStart(s string, at int) int {
	for back := 0; at > 0 && back < utf8.UTFMax && !utf8.RuneStart(s[at]); back++ {
		at--
	}
	return at
}

// Nearest finds the candidate that a misspelt word most likely means, or "" when none is close.
func Nearest(word string, candidates []string) string {
	best, least := "", len(word)/3+2
	for _, c := range candidates {
		if len(c)-len(word) >= least || len(word)-len(c) >= least {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(c)); d < least {
			best, least = c, d
		}
	}
	return best
}

// IsWordRune reports whether r can be part of an identifier.
func IsWordRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// IsWhole reports whether a word between two texts is a whole identifier.
func IsWhole(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return !IsWordRune(last) && !IsWordRune(next)
}

// IndexWord finds the first place where word stands in s as a whole identifier, or -1.
func IndexWord(s, word string) int {
	for from := 0; word != ""; {
		at := strings.Index(s[from:], word)
		if at < 0 {
			break
		}
		at += from
		if IsWhole(s[:at], s[at+len(word):]) {
			return at
		}
		from = at + len(word)
	}
	return -1
}

// Indent is the white space that a line starts with.
func Indent(line string) string {
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// Capital gives a text with its first letter, which must be ASCII, in upper case.
func Capital(s string) string { return strings.ToUpper(s[:min(len(s), 1)]) + s[min(len(s), 1):] }

// Displayed gives text as an answer shows it: with U+FFFD for each byte that is not UTF-8.
func Displayed(s string) string {
	return strings.Map(func(r rune) rune { return r }, s)
}

// Truth reads a word for yes or no.
func Truth(word string) (yes, known bool) {
	word = strings.ToLower(strings.TrimSpace(word))
	yes = slices.Contains([]string{"on", "true", "yes", "1", "checked"}, word)
	return yes, yes || slices.Contains([]string{"off", "false", "no", "0", "unchecked"}, word)
}
