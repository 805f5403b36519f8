package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/debug"
)

// traceLine is a line of a trace's answer. It can hold several rows.
type traceLine struct {
	text string
	rows int
}

// wordRows words a trace's rows, and the legend that goes above them.
func wordRows(t debug.Trace) (legend []string, lines []traceLine) {
	has := func(fits func(debug.Row) bool) bool { return slices.ContainsFunc(t.Rows, fits) }
	hits := has(func(row debug.Row) bool { return row.Kind == debug.Hit })
	if has(func(row debug.Row) bool { return len(row.After) > 0 }) {
		legend = append(legend, "Values are from before the line runs; → gives what it assigned.")
	} else if hits {
		legend = append(legend, "Values are from before the line runs.")
	}
	if hits && len(t.Targets) == 1 {
		header, lines := hitTable(t.Rows)
		return append(legend, header...), lines
	}
	f := flow{Trace: t, names: map[int]string{}, varying: varyingInLoops(t.Rows)}
	for rest := t.Rows; len(rest) > 0; {
		line := f.next(rest)
		lines, rest = append(lines, line), rest[line.rows:]
	}
	if f.carried {
		legend = append(legend, "After each line number: what it changed (and kept).")
	} else if has(func(row debug.Row) bool { return row.Kind == debug.Line }) {
		legend = append(legend, "After each line number: what it changed.")
	}
	return legend, lines
}

// cells words a hit's values by name, each with what the line made of it.
func cells(row debug.Row) []debug.Value {
	var all []debug.Value
	for _, v := range row.Values {
		all = append(all, debug.Value{Name: v.Name, Text: valueText(v)})
	}
	for _, after := range row.After {
		at := slices.IndexFunc(row.Values, func(v debug.Value) bool { return v.Name == after.Name })
		switch {
		case at < 0:
			all = append(all, debug.Value{Name: after.Name, Text: "→" + after.Text})
		case row.Values[at].Error != "": // the line declares it
			all[at].Text = "→" + after.Text
		default:
			all[at].Text += "→" + after.Text
		}
	}
	return all
}

// hitTable gives each value a column. What is long and never differs is said once, above the table.
func hitTable(rows []debug.Row) (header []string, lines []traceLine) {
	const short, mostColumns = 8, 12
	var names []string
	columns := map[string][]string{}
	for i, row := range rows {
		for _, cell := range cells(row) {
			if columns[cell.Name] == nil {
				names, columns[cell.Name] = append(names, cell.Name), make([]string, len(rows))
			}
			columns[cell.Name][i] = cell.Text
		}
	}
	var same []debug.Value
	names = slices.DeleteFunc(names, func(name string) bool {
		column := columns[name]
		constant := len(rows) > 1 && len(column[0]) > short && len(slices.Compact(slices.Clone(column))) == 1
		if constant {
			same = append(same, debug.Value{Name: name, Text: column[0]})
		}
		return constant
	})
	if len(same) > 0 {
		header = append(header, "At every hit: "+pairs(same, "  "))
	}
	if len(names) == 0 {
		return header, nil
	}
	labelled := len(rows) == 1 || len(names) > mostColumns
	if !labelled {
		header = append(header, strings.Join(names, " | "))
	}
	for i := range rows {
		var line []string
		for _, name := range names {
			if cell := columns[name][i]; !labelled {
				line = append(line, cmp.Or(cell, "-"))
			} else if cell != "" {
				line = append(line, name+"="+cell)
			}
		}
		lines = append(lines, traceLine{strings.Join(line, " | "), 1})
	}
	return header, lines
}

type loopKey struct{ call, line int }

// varyingInLoops lists, for each loop of each call, the names that its lines change.
func varyingInLoops(rows []debug.Row) map[loopKey][]string {
	varying := map[loopKey][]string{}
	for _, row := range rows {
		key := loopKey{row.Call, row.Loop}
		for _, v := range row.Values {
			if row.Loop != 0 && !slices.Contains(varying[key], v.Name) {
				varying[key] = append(varying[key], v.Name)
			}
		}
	}
	return varying
}

// flow words rows in order: calls are indented by depth, and each round of a loop takes one line.
type flow struct {
	debug.Trace
	names   map[int]string // by call
	varying map[loopKey][]string
	open    []int // the call that the latest line at each depth belongs to
	carried bool  // some round has listed unchanged values
}

// next words the first row, and those that share its line.
func (f *flow) next(rows []debug.Row) traceLine {
	const deepest = 12
	row := rows[0]
	if row.Kind == debug.Hit {
		return traceLine{f.Targets[row.Target].String() + " " + pairs(cells(row), " "), 1}
	}
	lead := strings.Repeat("  ", min(row.Depth, deepest))
	if row.Depth > deepest {
		lead += fmt.Sprintf("(depth %d) ", row.Depth)
	}
	resumed := row.Depth >= len(f.open) || f.open[row.Depth] != row.Call
	f.open = append(f.open, make([]int, max(row.Depth+1-len(f.open), 0))...)[:row.Depth+1]
	f.open[row.Depth] = row.Call
	if row.Kind == debug.Call {
		f.names[row.Call] = row.Name
		if len(row.Args) > 0 {
			f.names[row.Call] += "(" + pairs(row.Args[:1], "") + strings.Repeat(", …", min(len(row.Args)-1, 1)) + ")"
		}
		line := strings.TrimSpace(fmt.Sprintf("%s(%s) %s", row.Name, pairs(row.Args, ", "), pairs(row.Values, " ")))
		if len(rows) > 1 && rows[1].Call == row.Call && rows[1].Kind != debug.Line {
			return traceLine{lead + line + " " + outcome(rows[1]), 2}
		}
		return traceLine{lead + line, 1}
	}
	if lead += " "; resumed {
		lead += "in " + f.names[row.Call] + ": "
	}
	if row.Kind != debug.Line {
		return traceLine{lead + outcome(row), 1}
	}
	line := f.steps(rows)
	line.text = lead + line.text
	return line
}

// steps words executed lines: a round of a loop, or else those up to the first that changes something.
func (f *flow) steps(rows []debug.Row) traceLine {
	const widest = 300
	first, size := rows[0], 0
	var words, changed []string
	for i, row := range rows {
		fits := row.Kind == debug.Line && row.Call == first.Call && size < widest
		if i > 0 && fits {
			// A loop's header that changes nothing and ends the loop leads on to what follows.
			leaving := i == 1 && first.Line == first.Loop && len(changed) == 0 && row.Loop == 0
			if leaving {
				first.Loop = 0
			}
			fits = row.Loop == first.Loop && (row.Loop == 0 && len(changed) == 0 || row.Loop != 0 && row.Line != row.Loop)
		}
		if !fits {
			break
		}
		words = append(words, strings.TrimSpace(strconv.Itoa(row.Line)+" "+pairs(row.Values, " ")))
		size += len(words[i])
		for _, v := range row.Values {
			changed = append(changed, v.Name)
		}
	}
	line, n := strings.Join(words, "; "), len(words)
	if n < len(rows) && rows[n].Call == first.Call && rows[n].Kind != debug.Line {
		return traceLine{line + " " + outcome(rows[n]), n + 1}
	}
	wholeRound := first.Line == first.Loop && n > 1 && (n == len(rows) || rows[n].Call == first.Call && rows[n].Loop <= first.Loop)
	if varying := f.varying[loopKey{first.Call, first.Loop}]; wholeRound && len(varying) <= 5 {
		same := slices.DeleteFunc(slices.Clone(rows[n-1].State), func(v debug.Value) bool {
			return !slices.Contains(varying, v.Name) || slices.Contains(changed, v.Name)
		})
		if len(same) > 0 {
			line, f.carried = line+" ("+pairs(same, " ")+")", true
		}
	}
	return traceLine{line, n}
}

func outcome(row debug.Row) string {
	switch {
	case row.Kind == debug.Open && row.Line > 0:
		return fmt.Sprintf("(never got past line %d)", row.Line)
	case row.Kind == debug.Open:
		return "(never returned)"
	case row.Kind == debug.Raise && row.Result == "":
		return "is unwound by a panic"
	}
	return strings.TrimSpace(string(row.Kind) + "s " + row.Result)
}
