package project

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/text"
)

// configurations gives each scope's own spelling of the configuration that a call names, or else of
// the active one; "" where it has none such. A name in the call that fits no scope is an error.
func (s *Service) configurations(ctx context.Context, scopes []Scope, named string) ([]string, error) {
	each := make([]string, len(scopes))
	wanted := cmp.Or(strings.TrimSpace(named), s.Active().Configuration)
	if wanted == "" {
		return each, nil
	}
	var all Project
	for i, scope := range scopes {
		var own Project
		for _, p := range s.describe(ctx, scope) {
			own.Configurations, own.Platforms = append(own.Configurations, p.Configurations...), append(own.Platforms, p.Platforms...)
		}
		each[i] = own.spell(wanted)
		all.Configurations, all.Platforms = append(all.Configurations, own.Configurations...), append(all.Platforms, own.Platforms...)
	}
	if named == "" || cmp.Or(each...) != "" {
		return each, nil
	}
	if len(all.Configurations) == 0 {
		return nil, fmt.Errorf("there is no configuration %.60q: no project here has any. Flags for the build tool go in args", wanted)
	}
	known := text.Some(distinct(all.Configurations), 20)
	if len(all.Platforms) > 0 {
		known += "; each may be followed by | and a platform: " + text.Some(distinct(all.Platforms), 20)
	}
	return nil, fmt.Errorf("there is no configuration %.60q. The configurations are: %s", wanted, known)
}

// spell gives a configuration as the project writes it, or "".
func (p Project) spell(wanted string) string {
	if whole := spelling(p.Configurations, wanted); whole != "" {
		return whole
	}
	list, platform, _ := strings.Cut(wanted, "|")
	names := strings.Split(list, ",")
	for i, name := range names {
		if names[i] = spelling(p.Configurations, name); names[i] == "" {
			return ""
		}
	}
	if list = strings.Join(names, ","); platform == "" || len(p.Platforms) == 0 {
		return list
	}
	if platform = spelling(p.Platforms, platform); platform == "" {
		return ""
	}
	return list + "|" + platform
}

// spelling finds a name whatever its case and spaces: a solution has "Any CPU", and a project "AnyCPU".
func spelling(known []string, name string) string {
	if name = strings.TrimSpace(name); slices.Contains(known, name) {
		return name
	}
	for _, k := range known {
		if strings.EqualFold(strings.ReplaceAll(k, " ", ""), strings.ReplaceAll(name, " ", "")) {
			return k
		}
	}
	return ""
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
