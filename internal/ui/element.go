package ui

import (
	"errors"
	"fmt"
	"image"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/text"
)

// Element names an element, or what a search looks for. It is some parts with " >> " between them, each within
// the one before: a ref, `button "Save"`, `#id`, `css=…`, or alone, `x,y`.
type Element struct {
	Raw   string
	parts []part
	point *image.Point
	first bool // of several that fit, the first is meant
}

type part struct {
	ref, css string
	// Its readings, of which the first that fits anything counts: as a role and a name, and as a name alone.
	readings []reading
}

type reading struct {
	role string
	id   bool
	pattern
}

// pattern is "exact", /a regular expression/, or bare words, which may be a part of the text.
type pattern struct {
	words  string
	quoted bool
	regex  *regexp.Regexp
}

var (
	refSyntax   = text.NewPattern(`^\[?(?:ref=)?(e\d{1,15})\]?(?:\s+[a-z]+(?:\s+".*)?)?$`)
	pointSyntax = text.NewPattern(`^(-?\d{1,6})\s*,\s*(-?\d{1,6})$`)
	roleSyntax  = text.NewPattern(`(?s)^([A-Za-z]+)(?:\s+(.+)|(["'].+))?$`)
	regexSyntax = text.NewPattern(`(?s)^/(.+)/(i?)$`)
	partSyntax  = text.NewPattern(`(?s)^((?:"(?:[^"\\]|\\.)*"|.)*?)(?:\s>>\s|$)`)
)

// UnmarshalText lets a tool declare an argument as an Element.
func (e *Element) UnmarshalText(raw []byte) error {
	const longest, mostParts = 2000, 8
	if *e = (Element{Raw: strings.TrimSpace(string(raw))}); len(e.Raw) > longest {
		return fmt.Errorf("an element is named in at most %d bytes", longest)
	}
	if xy := pointSyntax().FindStringSubmatch(e.Raw); xy != nil {
		x, _ := strconv.Atoi(xy[1])
		y, _ := strconv.Atoi(xy[2])
		e.point = &image.Point{x, y}
		return nil
	}
	for rest := e.Raw; rest != ""; {
		match := partSyntax().FindStringSubmatch(rest)
		p, err := parsePart(strings.TrimSpace(match[1]))
		if err != nil {
			return err
		} else if len(e.parts) == mostParts {
			return fmt.Errorf("an element has at most %d parts", mostParts)
		}
		e.parts, rest = append(e.parts, p), rest[len(match[0]):]
	}
	return nil
}

// Given reports whether it names anything.
func (e Element) Given() bool { return e.Raw != "" }

// explain makes a sentence of an Unready, and leaves any other error as it is.
func (e Element) explain(err error) error {
	if _, unready := errors.AsType[Unready](err); unready {
		return fmt.Errorf("%.100s %w", e.Raw, err)
	}
	return err
}

func parsePart(written string) (p part, err error) {
	if ref := refSyntax().FindStringSubmatch(written); ref != nil {
		return part{ref: ref[1]}, nil
	}
	if css, ok := strings.CutPrefix(written, "css="); written == "" || ok && css == "" {
		return p, errors.New(`an element is a ref such as e3, a role and name such as button "Save", #id, css=SELECTOR or x,y`)
	} else if ok {
		return part{css: css}, nil
	}
	add := func(r reading, words string) {
		if err == nil {
			r.pattern, err = parsePattern(words)
			p.readings = append(p.readings, r)
		}
	}
	if id, ok := strings.CutPrefix(written, "#"); ok && id != "" {
		add(reading{id: true}, id)
	} else if role := roleSyntax().FindStringSubmatch(written); role != nil {
		add(reading{role: strings.ToLower(role[1])}, role[2]+role[3])
	}
	add(reading{}, written)
	return p, err
}

func parsePattern(written string) (pattern, error) {
	if regex := regexSyntax().FindStringSubmatch(written); regex != nil {
		compiled, err := regexp.Compile("(?" + regex[2] + "s)" + regex[1])
		if err != nil {
			return pattern{}, fmt.Errorf("%.100s is not a regular expression: %w", written, err)
		}
		return pattern{regex: compiled}, nil
	}
	if last := len(written) - 1; last > 0 && written[0] == written[last] && strings.ContainsRune(`"'`, rune(written[0])) {
		words, err := strconv.Unquote(`"` + written[1:last] + `"`)
		if err != nil {
			words = written[1:last]
		}
		return pattern{words: words, quoted: true}, nil
	}
	return pattern{words: written}, nil
}

// tests gives the ways in which a text can fit, the strictest first. A search wants all that contain bare words;
// an action, the closest.
func (p pattern) tests(searching, id bool) []func(string) bool {
	lower := strings.ToLower(p.words)
	equal := func(s string) bool { return s == p.words }
	alike := func(s string) bool { return strings.EqualFold(s, p.words) }
	contains := func(s string) bool { return strings.Contains(strings.ToLower(s), lower) }
	switch {
	case p.regex != nil:
		return []func(string) bool{func(s string) bool { return s != "" && p.regex.MatchString(s) }}
	case p.quoted || id && !searching:
		return []func(string) bool{equal, alike}
	case searching || p.words == "":
		return []func(string) bool{contains}
	}
	return []func(string) bool{equal, alike, contains}
}

func (r reading) fits(n *Node, test func(string) bool, searching bool) bool {
	switch {
	case r.id:
		return n.ID != "" && test(n.ID)
	case n.Role == Generic || r.role != "" && n.Role != r.role:
		return false
	case n.Name == "" && n.isItem() && r.role != "":
		return n.first(func(each *Node) bool { return test(each.Name) }) != nil
	}
	return test(n.Name) || n.Role == "row" && slices.ContainsFunc(strings.Split(n.Name, " | "), test) || searching && n.Value != "" && test(n.Value)
}

// selectors lists the CSS selectors of some elements, for a Reading.
func selectors(elements ...Element) (all []string) {
	for _, e := range elements {
		for _, p := range e.parts {
			if p.css != "" && !slices.Contains(all, p.css) {
				all = append(all, p.css)
			}
		}
	}
	return all
}

// firstRef gives the first ref among some elements, or "".
func firstRef(elements ...Element) string {
	for _, e := range elements {
		if len(e.parts) > 0 && e.parts[0].ref != "" {
			return e.parts[0].ref
		}
	}
	return ""
}

// among picks the descendants of some elements that fit a part which is no ref.
func (p part) among(scopes []*Node, css []string, searching bool) []*Node {
	pick := func(fits func(*Node) bool) (found []*Node) {
		var inside func(n *Node)
		seen := map[*Node]bool{}
		inside = func(n *Node) {
			if !seen[n] {
				seen[n] = true
				for _, child := range n.Children {
					if fits(child) {
						found = append(found, child)
					}
					inside(child)
				}
			}
		}
		for _, scope := range scopes {
			inside(scope)
		}
		return found
	}
	if p.css != "" {
		return pick(func(n *Node) bool { return n.Matches&(1<<slices.Index(css, p.css)) != 0 })
	}
	for _, r := range p.readings {
		for _, test := range r.tests(searching, r.id) {
			if found := pick(func(n *Node) bool { return r.fits(n, test, searching) && (!n.echo || r.id || r.role == Text) }); found != nil {
				return found
			}
		}
	}
	return nil
}
