package setup

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

//go:embed skills
var skills embed.FS

const sealStart = "\n<!-- `vise init` keeps this file current until you edit it. "

// sealed ends a skill with a hash of its text, by which any later Vise knows a copy that nobody has edited.
func sealed(skill string) string {
	return fmt.Sprintf("%s%s%.8x -->\n", skill, sealStart, sha256.Sum256([]byte(skill)))
}

func planSkills(r Request, client string) (steps []Step, _ error) {
	entries, _ := skills.ReadDir("skills")
	for _, entry := range entries {
		name := path.Join("skills", entry.Name(), "SKILL.md")
		bundled, _ := skills.ReadFile(name)
		step, err := planFile(r, client, filepath.Join(r.Workspace, ".claude", name), func(installed string) (string, error) {
			switch skill, _, _ := strings.Cut(installed, sealStart); {
			case installed != "" && installed != sealed(skill):
				return "", errKept
			case r.Remove:
				return "", nil
			}
			return sealed(strings.ReplaceAll(string(bundled), "\r\n", "\n")), nil
		})
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}
