package backend

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
)

// Pattern is a regular expression in a row. One that is left out matches nothing.
type Pattern struct{ re *regexp.Regexp }

// UnmarshalText compiles the pattern.
func (p *Pattern) UnmarshalText(source []byte) (err error) {
	p.re, err = regexp.Compile(string(source))
	return err
}

// Given reports whether the row has this pattern.
func (p Pattern) Given() bool { return p.re != nil }

// Matches reports whether s holds a match.
func (p Pattern) Matches(s string) bool { return p.Given() && p.re.MatchString(s) }

// Find gives the first group of the first match, or "".
func (p Pattern) Find(s string) string {
	if !p.Given() {
		return ""
	}
	if groups := p.re.FindStringSubmatch(s); len(groups) > 1 {
		return groups[1]
	}
	return ""
}

// FindLast gives the groups of the last match, joined.
func (p Pattern) FindLast(s string) string {
	if !p.Matches(s) {
		return ""
	}
	all := p.re.FindAllStringSubmatch(s, -1)
	return strings.Join(all[len(all)-1][1:], "")
}

// String gives the source.
func (p Pattern) String() string {
	if !p.Given() {
		return ""
	}
	return p.re.String()
}

// checkPatterns checks that each regular expression that is set has at least some groups.
func checkPatterns(groups int, patterns ...string) error {
	for _, pattern := range patterns {
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			return err
		}
		if pattern != "" && parsed.MaxCap() < groups {
			return fmt.Errorf("the pattern %q has too few groups: it needs %d", pattern, groups)
		}
	}
	return nil
}

var compiledPatterns sync.Map

// Compiled gives one of the table's regular expressions, which is compiled on first use.
func Compiled(pattern string) *regexp.Regexp {
	re, ok := compiledPatterns.Load(pattern)
	if !ok {
		re, _ = compiledPatterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return re.(*regexp.Regexp)
}
