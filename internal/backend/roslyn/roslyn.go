// Package roslyn holds the source of Vise's own C# language server, and says how to compile and
// start it with the Roslyn libraries inside a .NET SDK. Those are no public interface of the SDK,
// so the server is compiled for each version of it.
package roslyn

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/mod/semver"

	"github.com/vise-ide/vise/internal/text"
)

//go:embed *.cs *.targets
var sources embed.FS

const (
	// Assembly is the name of the compiled server's file.
	Assembly = "vise-roslyn.dll"
	// oldest is the first SDK whose compiler takes the server's source.
	oldest = 8
)

// SDK is one installed version of the .NET SDK.
type SDK struct {
	Version string

	dotnet    string
	dir       string
	major     int
	framework string // the folder of reference assemblies for its own version of .NET
}

var listedSDK = text.NewPattern(`^((\d+)\.\S+) \[(.+)\]\s*$`)

// Newest picks the SDK to use from the lines of "dotnet --list-sdks", which has the newest last.
// Projects are still read by the SDK that their global.json asks for.
func Newest(dotnet string, listing []string) (SDK, error) {
	fault := errors.New("dotnet has no SDK, only a runtime")
	for _, line := range listing {
		if listedSDK().MatchString(line) {
			fault = fmt.Errorf("it needs the .NET SDK %d or later, with its dotnet-format and its targeting pack, and the newest is %s", oldest, strings.TrimSpace(line))
		}
	}
	for _, line := range slices.Backward(listing) {
		if match := listedSDK().FindStringSubmatch(line); match != nil {
			sdk := SDK{Version: match[1], dotnet: dotnet, dir: filepath.Join(match[3], match[1])}
			sdk.major, _ = strconv.Atoi(match[2])
			sdk.framework = sdk.findFramework()
			if _, err := os.Stat(sdk.libraries()); err == nil && sdk.major >= oldest && sdk.framework != "" {
				return sdk, nil
			}
		}
	}
	return SDK{}, fault
}

func (s SDK) libraries() string { return filepath.Join(s.dir, "DotnetTools", "dotnet-format") }

func (s SDK) findFramework() string {
	packs := filepath.Join(s.dir, "..", "..", "packs", "Microsoft.NETCore.App.Ref")
	found, _ := fs.Glob(os.DirFS(packs), fmt.Sprintf("*/ref/net%d.0", s.major))
	if found == nil {
		return ""
	}
	version := func(path string) string { return "v" + path[:strings.IndexByte(path, '/')] }
	return filepath.Join(packs, slices.MaxFunc(found, func(a, b string) int { return semver.Compare(version(a), version(b)) }))
}

// Edition names what a compiled server depends on: the SDK's version and the server's own source.
func (s SDK) Edition() string { return s.Version + "-" + digest() }

var digest = sync.OnceValue(func() string {
	sum := sha256.New()
	entries, _ := sources.ReadDir(".")
	for _, entry := range entries {
		content, _ := sources.ReadFile(entry.Name())
		sum.Write(content)
	}
	return fmt.Sprintf("%.4x", sum.Sum(nil))
})

// Stage fills a new folder, and gives the command that compiles the server there. It runs the
// compiler itself, which needs no package feed and reads none of the user's build settings.
func (s SDK) Stage(dir string) (command []string, _ error) {
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, err
	}
	options := []string{"-nologo", "-nostdlib", "-nullable:enable", "-optimize", "-deterministic", "-langversion:12", "-out:" + Assembly, "*.cs"}
	for _, set := range [][2]string{{s.framework, "*.dll"}, {s.libraries(), "Microsoft.CodeAnalysis*.dll"}, {s.libraries(), "System.Composition.*.dll"}} {
		names, _ := fs.Glob(os.DirFS(set[0]), set[1])
		for _, name := range names {
			options = append(options, `-reference:"`+filepath.Join(set[0], name)+`"`)
		}
	}
	runtime, _ := json.Marshal(map[string]any{"runtimeOptions": map[string]any{
		"framework":   map[string]string{"name": "Microsoft.NETCore.App", "version": fmt.Sprintf("%d.0.0-0", s.major)},
		"rollForward": "Minor",
		"configProperties": map[string]bool{
			"System.Globalization.Invariant": true, "System.Globalization.PredefinedCulturesOnly": false, "System.GC.Concurrent": false, "System.Runtime.TieredPGO": false,
		},
	}})
	return []string{s.dotnet, "exec", filepath.Join(s.dir, "Roslyn", "bincore", "csc.dll"), "-noconfig", "@csc.rsp"}, errors.Join(
		os.WriteFile(filepath.Join(dir, "csc.rsp"), []byte(strings.Join(options, "\n")), 0o644),
		os.WriteFile(filepath.Join(dir, strings.TrimSuffix(Assembly, "dll")+"runtimeconfig.json"), runtime, 0o644))
}

// Args gives the arguments of dotnet that start the server compiled in dir. One more must follow:
// the folder that it may write in.
func (s SDK) Args(dir string) []string {
	return []string{"exec", filepath.Join(dir, Assembly), s.dotnet, s.libraries(), s.framework}
}
