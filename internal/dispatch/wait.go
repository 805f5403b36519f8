package dispatch

import (
	"cmp"
	"reflect"
	"time"

	"github.com/vise-ide/vise/internal/limits"
)

// Bounds gives the wait and the budget that a request asks for, to a way in that must keep to them
// when the server does not answer. Arguments that cannot be read give the defaults.
func (r Request) Bounds() (wait time.Duration, budget int) {
	var given map[string]any
	var shared common
	if unmarshal(r.Args, &given) == nil {
		args := argsOf(reflect.TypeFor[common]())
		if fill(reflect.ValueOf(&shared).Elem(), args, extract(given, args)) != nil {
			shared = common{}
		}
	}
	return shared.wait(r.Wait), shared.Budget
}

func (c common) wait(usual time.Duration) time.Duration {
	if c.Wait == nil {
		return cmp.Or(usual, limits.DefaultWait)
	}
	return time.Duration(min(*c.Wait, limits.MaxWait.Seconds()) * float64(time.Second))
}
