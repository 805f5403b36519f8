package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/tools"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Each script hands the words up to the cursor to `vise complete`. With no candidate, the shell offers files.
var completionScripts = map[string]string{
	"bash": `_vise() {
	local line=${COMP_LINE:0:COMP_POINT} words
	read -ra words <<<"$line"
	[[ $line == *' ' ]] && words+=('')
	local IFS=$'\n'
	COMPREPLY=($(vise complete -- "${words[@]:1}"))
	[[ ${words[${#words[@]}-1]} == *=* ]] && COMPREPLY=("${COMPREPLY[@]#*=}") # bash starts a new word there
	[[ ${COMPREPLY[0]} == *= ]] && compopt -o nospace 2>/dev/null
	return 0
}
complete -o default -F _vise vise`,
	"zsh": `_vise() {
	local found=(${(f)"$(vise complete -- "${(@)words[2,CURRENT]}")"})
	(( $#found )) || { _files; return }
	compadd -S '' -- ${(M)found:#*=}
	compadd -- ${found:#*=}
}
compdef _vise vise`,
	"fish": `complete -c vise -a '(vise complete -- (commandline -opc)[2..] "$(commandline -ct)")'`,
}

func (c *completionCommand) Run() error {
	fmt.Println(completionScripts[c.Shell])
	return nil
}

type completeCommand struct {
	Words []string `arg:"" optional:""`
}

func (c *completeCommand) Run(parser *kong.Kong) error {
	if len(c.Words) == 0 {
		c.Words = []string{""}
	}
	before, last := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	for _, candidate := range candidates(parser.Model.Node, before, last) {
		if strings.HasPrefix(candidate, last) {
			fmt.Println(candidate)
		}
	}
	return nil
}

func candidates(root *kong.Node, before []string, last string) (all []string) {
	for _, command := range root.Children {
		switch {
		case len(before) == 0 && !command.Hidden:
			all = append(all, command.Name)
		case len(before) == 0 || before[0] != command.Name || before[len(before)-1] == "--workspace":
		case strings.HasPrefix(last, "-"):
			for _, flag := range command.Flags {
				all = append(all, "--"+flag.Name)
			}
		case before[len(before)-1] == "--allow":
			all = []string{"run"}
		case command.Name == "call" || command.Name == "tools":
			all = toolWords(before[1:], last)
		case len(command.Positional) > 0:
			all = slices.DeleteFunc(command.Positional[0].EnumSlice(), func(word string) bool { return word == "" })
		}
	}
	return all
}

// toolWords gives the names of the tools or, after one, its arguments and their values.
func toolWords(before []string, last string) (all []string) {
	at := slices.IndexFunc(tools.All, func(t *dispatch.Tool) bool { return slices.Contains(before, t.Name) })
	if at < 0 {
		for _, tool := range tools.All {
			all = append(all, tool.Name)
		}
		return all
	}
	for _, arg := range tools.All[at].Args() {
		if !strings.Contains(last, "=") {
			all = append(all, arg.Name+"=")
			continue
		}
		for _, value := range arg.Enum {
			all = append(all, arg.Name+"="+value)
		}
	}
	return all
}
