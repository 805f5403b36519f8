package project

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/project/xmldoc"
)

// Coverage says, for each file by its absolute path, which of the lines that hold code have run.
type Coverage map[string]map[int]bool

// Add records a line, counted from 1. It has run if any report says so.
func (c Coverage) Add(path string, line int, ran bool) {
	if c[path] == nil {
		c[path] = map[int]bool{}
	}
	c[path][line] = c[path][line] || ran
}

// ReadLCOV adds an LCOV tracefile, whose relative paths start at dir.
func (c Coverage) ReadLCOV(content, dir string) error {
	var file string
	for line := range strings.Lines(content) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":"); key {
		case "SF":
			file = From(dir, value)
		case "DA":
			fields := strings.Split(value, ",")
			number, err := strconv.Atoi(fields[0])
			if err != nil || len(fields) < 2 || file == "" {
				return fmt.Errorf("%.60q is no line of an LCOV record", line)
			}
			c.Add(file, number, fields[1] != "0")
		}
	}
	return nil
}

// ReadCobertura adds a Cobertura report. A relative path starts at one of its sources, or at dir.
func (c Coverage) ReadCobertura(content, dir string) error {
	var report struct {
		Sources []string `xml:"sources>source"`
		Classes []struct {
			File  string `xml:"filename,attr"`
			Lines []struct {
				Number int    `xml:"number,attr"`
				Hits   string `xml:"hits,attr"`
			} `xml:"lines>line"`
		} `xml:"packages>package>classes>class"`
	}
	if xmldoc.RootName(content) != "coverage" {
		return ErrUnsupported
	}
	if err := xmldoc.Decoder(content).Decode(&report); err != nil {
		return err
	}
	for _, class := range report.Classes {
		file := From(dir, class.File)
		for _, source := range report.Sources {
			if path := From(From(dir, strings.TrimSpace(source)), class.File); IsFile(path) {
				file = path
				break
			}
		}
		for _, line := range class.Lines {
			c.Add(file, line.Number, line.Hits != "0")
		}
	}
	return nil
}
