package dispatch

import (
	"maps"
	"slices"
	"strings"
)

// fitJSON gives a result as one JSON object within the budget. It shortens the longest list or
// string until the whole fits, and a "cut" field counts the items (NAME) or bytes (NAME_bytes) that
// each field lost.
func fitJSON(result any, notice string, budget int) string {
	whole := marshal(result)
	if len(whole) <= budget && notice == "" {
		return whole
	}
	var object map[string]any
	if err := unmarshal([]byte(whole), &object); err != nil {
		panic(err) // every result is a struct
	}
	if notice != "" {
		object["notice"] = notice
	}
	cut := map[string]int{}
	for {
		fitted := maps.Clone(object)
		if len(cut) > 0 {
			fitted["cut"] = cut
		}
		whole = marshal(fitted)
		excess := len(whole) - budget
		if excess <= 0 {
			return whole
		}
		if !shrinkObject(object, excess, cut) {
			return marshal(failure{"The answer does not fit. Raise budget."})
		}
	}
}

// shrinkObject shortens the largest field that can be shortened, by up to excess bytes.
func shrinkObject(object map[string]any, excess int, cut map[string]int) bool {
	sizes := map[string]int{}
	for name, value := range object {
		sizes[name] = len(marshal(value))
	}
	names := slices.Sorted(maps.Keys(object))
	slices.SortStableFunc(names, func(a, b string) int { return sizes[b] - sizes[a] })
	for _, name := range names {
		if smaller, ok := shrink(name, object[name], min(excess, sizes[name]/2+1), cut); ok {
			object[name] = smaller
			return true
		}
	}
	return false
}

func shrink(name string, value any, excess int, cut map[string]int) (any, bool) {
	const shortest = 40 // below this, a string is a name or a path, and useless when cut
	switch v := value.(type) {
	case map[string]any:
		return v, shrinkObject(v, excess, cut)
	case string:
		if len(v) <= shortest {
			return v, false
		}
		kept := strings.ToValidUTF8(v[:max(len(v)-excess, len(v)/2, shortest)], "")
		cut[name+"_bytes"] += len(v) - len(kept)
		return kept, true
	case []any:
		if len(v) == 1 {
			if smaller, ok := shrink(name, v[0], excess, cut); ok {
				return []any{smaller}, true
			}
		}
		keep := len(v)
		for least := min(len(v)-1, 1); keep > max(least, 0) && excess > 0; keep-- {
			excess -= len(marshal(v[keep-1])) + 1
			cut[name]++
		}
		return v[:keep], keep < len(v)
	}
	return value, false
}
