// Package examples carries the sample programs inside the binary. Each has a bug on purpose.
package examples

import (
	_ "embed"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/tools/txtar"
)

// The Go sample is a module of its own, so that it works where it is and its failing test is not
// one of Vise's. No embed pattern reaches into another module, so the samples travel as an archive.
//
//go:generate go test -run TestArchiveIsCurrent -update
//go:embed scoring.txtar
var scoring []byte

// WriteScoring writes the scoring sample of a language (go, python, typescript, cpp or rust) into a
// folder. It creates the folder if need be, and overwrites no file.
func WriteScoring(language, dir string) error {
	samples, err := txtar.FS(txtar.Parse(scoring))
	if err != nil {
		return err
	}
	if _, err := fs.Stat(samples, language); err != nil {
		return fmt.Errorf("there is no scoring sample for %q", language)
	}
	sample, err := fs.Sub(samples, language)
	if err != nil {
		return err
	}
	return os.CopyFS(dir, sample)
}
