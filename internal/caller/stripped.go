package caller

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/home"
)

// systemFolders is all that PATH holds for a program that no shell has started.
var systemFolders = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/usr/games", "/usr/local/games", "/snap/bin"}

// toolFolders is where the usual installers put toolchains, and a shell's profile then adds to PATH.
var toolFolders = []string{
	"~/.cargo/bin", "~/.dotnet", "~/.dotnet/tools", "~/.local/bin", "~/go/bin", "~/.volta/bin", "~/.nvm/versions/node/*/bin",
	"~/.sdkman/candidates/*/current/bin", "~/.local/share/mise/shims", "~/.asdf/shims", "/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin",
	"/usr/local/go/bin", "/usr/local/cargo/bin", "/usr/local/share/dotnet", "/Applications/CMake.app/Contents/bin",
}

// restored gives back what a client has stripped from the environment and toolchains need: HOME,
// and their folders on PATH. A PATH that someone has chosen is left as it is.
func (e Env) restored() Env {
	user, err := home.User()
	if err != nil || runtime.GOOS == "windows" { // there, PATH comes from the registry and not from a shell
		return e
	}
	if e.Get("HOME") == "" {
		e = e.With("HOME=" + user)
	}
	given := filepath.SplitList(e.Get("PATH"))
	if slices.ContainsFunc(given, func(dir string) bool { return !slices.Contains(systemFolders, dir) }) {
		return e
	}
	var path []string
	for _, pattern := range slices.Concat(toolFolders, given, systemFolders) {
		matches, _ := filepath.Glob(strings.Replace(pattern, "~", user, 1))
		for _, dir := range slices.Backward(matches) { // the newest version first
			if !slices.Contains(path, dir) {
				path = append(path, dir)
			}
		}
	}
	return e.With("PATH=" + strings.Join(path, string(os.PathListSeparator)))
}
