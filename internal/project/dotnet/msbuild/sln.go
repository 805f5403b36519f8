package msbuild

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/text"
)

const folderType = "{2150E333-8FDC-42A3-9474-1A3956D46DE8}"

var projectTypes = map[string]string{
	".csproj": "{FAE04EC0-301F-11D3-BF4B-00C04F79EFBC}", ".vbproj": "{F184B08F-C81C-45F6-A57F-5ABD9991F28F}",
	".fsproj": "{F2A71F9B-5D33-465A-A702-920D77279786}", ".vcxproj": "{8BC9CEB8-8B4A-11D0-8D11-00A0C91BC942}",
}

var slnProject = text.NewPattern(`(?i)^Project\s*\(\s*"(.*?)"\s*\)\s*=\s*"(.*?)"\s*,\s*"(.*?)"\s*,\s*"(.*?)"`)

// slnLine is a line of a .sln file, with the block that it is in.
type slnLine struct {
	raw     string // with its indentation and ending
	text    string
	section string // the name of a GlobalSection, in lower case
	project string // the id of a Project, in upper case
}

func (l slnLine) is(keyword string) bool { return strings.EqualFold(l.text, keyword) }

func slnLines(content string) []slnLine {
	var lines []slnLine
	var block slnLine
	doc := text.NewDoc(content)
	for n := 1; n <= doc.Lines(); n++ {
		block.raw, block.text = content[doc.LineStart(n):doc.LineStart(n+1)], strings.TrimSpace(doc.Line(n))
		if name, opens := strings.CutPrefix(strings.ToLower(block.text), "globalsection("); opens {
			block.section, _, _ = strings.Cut(name, ")")
		} else if m := slnProject().FindStringSubmatch(block.text); m != nil {
			block.project = strings.ToUpper(m[4])
		} else if block.is("Global") {
			block.project = ""
		}
		if lines = append(lines, block); block.is("EndProject") || block.is("EndGlobalSection") {
			block = slnLine{}
		}
	}
	return lines
}

func parseSln(path, content string) (*Solution, error) {
	if !strings.Contains(strings.ToLower(content), "microsoft visual studio solution file") {
		return nil, errors.New(`it lacks the line "Microsoft Visual Studio Solution File, Format Version 12.00"`)
	}
	s := &Solution{Path: path, text: content}
	folders, parents, builds := map[string]string{}, map[string]string{}, map[string]map[string]string{}
	for n, line := range slnLines(content) {
		key, value, isPair := strings.Cut(line.text, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch m := slnProject().FindStringSubmatch(line.text); {
		case m != nil && strings.EqualFold(m[1], folderType):
			folders[line.project] = m[2]
		case m != nil:
			builds[line.project] = map[string]string{}
			s.Members = append(s.Members, Member{Path: Resolve(filepath.Dir(path), m[3]), guid: line.project, builds: builds[line.project]})
		case strings.HasPrefix(line.text, "Project(") || strings.HasPrefix(line.text, "<<<<<<<"):
			return nil, fmt.Errorf("line %d is no valid entry: %.80s", n+1, line.text)
		case !isPair || strings.HasPrefix(strings.ToLower(key), "globalsection("):
		case line.section == "solutionconfigurationplatforms":
			configuration, platform, _ := strings.Cut(key, "|")
			s.Configurations, s.Platforms = Union(s.Configurations, configuration), Union(s.Platforms, platform)
		case line.section == "projectconfigurationplatforms":
			guid, rest, _ := strings.Cut(key, ".")
			if pair, active := strings.CutSuffix(strings.ToLower(rest), ".activecfg"); active && builds[strings.ToUpper(guid)] != nil {
				builds[strings.ToUpper(guid)][pair] = value
			}
		case line.section == "nestedprojects":
			parents[strings.ToUpper(key)] = strings.ToUpper(value)
		}
	}
	for i, m := range s.Members {
		var names []string
		for at := parents[m.guid]; at != "" && len(names) < len(folders); at = parents[at] {
			names = slices.Insert(names, 0, folders[at])
		}
		s.Members[i].Folder = strings.Join(names, "/")
	}
	return s, nil
}

// addToSln has the project built in each of the solution's configurations: in its own of the same
// name where it has one.
func (s *Solution) addToSln(p *Project) string {
	guid := strings.ToUpper(p.Property("ProjectGuid"))
	if guid == "" || strings.Contains(strings.ToUpper(s.text), guid) {
		var b [16]byte
		_, _ = rand.Read(b[:])
		guid = fmt.Sprintf("{%X-%X-%X-%X-%X}", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	}
	lines := slnLines(s.text)
	ending := text.NewDoc(s.text).Ending(len(lines))
	// insert puts lines before the first that fits. Where none does, they go into a new block.
	insert := func(fits func(slnLine) bool, added string) bool {
		at := slices.IndexFunc(lines, fits)
		if at >= 0 {
			lines = slnLines(joinLines(lines[:at]) + strings.ReplaceAll(added, "\n", ending) + joinLines(lines[at:]))
		}
		return at >= 0
	}
	extend := func(section, when, added string) {
		if !insert(func(l slnLine) bool { return strings.EqualFold(l.section, section) && l.is("EndGlobalSection") }, added) {
			insert(func(l slnLine) bool { return l.is("EndGlobal") }, fmt.Sprintf("\tGlobalSection(%s) = %s\n%s\tEndGlobalSection\n", section, when, added))
		}
	}
	isGlobal := func(l slnLine) bool { return l.is("Global") }
	if !slices.ContainsFunc(lines, isGlobal) {
		lines = slnLines(strings.TrimRight(s.text, "\r\n") + strings.ReplaceAll("\nGlobal\nEndGlobal\n", "\n", ending))
	}
	insert(isGlobal, fmt.Sprintf("Project(\"%s\") = \"%s\", \"%s\", \"%s\"\nEndProject\n",
		cmp.Or(projectTypes[Ext(p.Path)], projectTypes[".csproj"]), Name(p.Path), relative(filepath.Dir(s.Path), p.Path, `\`), guid))
	if s.Configurations == nil {
		extend("SolutionConfigurationPlatforms", "preSolution", "\t\tDebug|Any CPU = Debug|Any CPU\n\t\tRelease|Any CPU = Release|Any CPU\n")
	}
	configurations, platforms := p.Configurations()
	var mapping string
	for _, line := range lines {
		if pair, _, _ := strings.Cut(line.text, "="); line.section == "solutionconfigurationplatforms" && strings.Contains(pair, "|") {
			configuration, platform, _ := strings.Cut(strings.TrimSpace(pair), "|")
			mapping += fmt.Sprintf("%[1]s%[2]s.ActiveCfg = %[3]s\n%[1]s%[2]s.Build.0 = %[3]s\n",
				"\t\t"+guid+".", strings.TrimSpace(pair), closest(configurations, configuration)+"|"+closest(platforms, platform))
		}
	}
	extend("ProjectConfigurationPlatforms", "postSolution", mapping)
	return joinLines(lines)
}

func closest(own []string, wanted string) string {
	return own[max(slices.IndexFunc(own, func(name string) bool { return strings.EqualFold(name, wanted) }), 0)]
}

// removeFromSln drops the project's block, and each setting that is about it: its configurations,
// its solution folder, and other projects' dependencies on it.
func (s *Solution) removeFromSln(m Member) string {
	return joinLines(slices.DeleteFunc(slnLines(s.text), func(l slnLine) bool {
		return l.project == m.guid || strings.HasPrefix(strings.ToUpper(l.text), m.guid)
	}))
}

func joinLines(lines []slnLine) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(line.raw)
	}
	return out.String()
}
