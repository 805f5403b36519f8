package text

import (
	"regexp"
	"sync"
)

// A Pattern gives a regular expression, which is compiled on first use. Compiling them all at launch
// would double the time to a client's first answer.
type Pattern func() *regexp.Regexp

// NewPattern takes an expression that is known to be valid.
func NewPattern(expression string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
