package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/vscode"
)

const tasksFile = ".vscode/tasks.json"

// editorTask is an entry of tasks.json. The file itself has the same shape: its options are the
// entries' defaults.
type editorTask struct {
	Label, TaskName, Type string
	Script, Path          string // of the type npm
	Command               word
	Args                  []word
	Options               struct {
		Cwd   string
		Env   map[string]word
		Shell struct {
			Executable string
			Args       []string
		}
	}
	DependsOn    references
	IsBackground bool
	Tasks        []editorTask

	Linux, Osx, Windows *editorTask
}

// word is a string, or an object that also says how to quote it for the shell.
type word struct{ Value, Quoting string }

func (w *word) UnmarshalJSON(raw []byte) error {
	var value any
	if err := json.Unmarshal(raw, &value); err != nil {
		return err
	}
	if object, ok := value.(map[string]any); ok {
		quoting, _ := object["quoting"].(string)
		value, w.Quoting = object["value"], cmp.Or(quoting, "strong")
	}
	switch v := value.(type) {
	case nil:
	case []any:
		w.Value = strings.TrimSuffix(fmt.Sprintln(v...), "\n")
	default:
		w.Value = fmt.Sprint(v)
	}
	return nil
}

// references is one task or a list of them, each by its label or, for an npm script, as an object.
type references []string

func (r *references) UnmarshalJSON(raw []byte) error {
	var label string
	var script editorTask
	var list []references
	switch {
	case json.Unmarshal(raw, &label) == nil:
		*r = slices.DeleteFunc(references{label}, func(s string) bool { return s == "" })
	case json.Unmarshal(raw, &list) == nil:
		*r = slices.Concat(list...)
	case json.Unmarshal(raw, &script) == nil:
		*r = references{script.name()}
	default:
		return errors.New("dependsOn must name tasks")
	}
	return nil
}

func (t editorTask) name() string {
	if t.Type == "npm" {
		return cmp.Or(t.Label, "npm: "+t.Script)
	}
	return cmp.Or(t.Label, t.TaskName, t.Command.Value)
}

// over gives t with what it leaves out taken from base.
func (t editorTask) over(base editorTask) editorTask {
	t.Type, t.Command = cmp.Or(t.Type, base.Type), cmp.Or(t.Command, base.Command)
	t.Options.Cwd = cmp.Or(t.Options.Cwd, base.Options.Cwd)
	if t.Args == nil {
		t.Args = base.Args
	}
	if t.Options.Shell.Executable == "" {
		t.Options.Shell = base.Options.Shell
	}
	env := map[string]word{}
	maps.Copy(env, base.Options.Env)
	maps.Copy(env, t.Options.Env)
	t.Options.Env = env
	return t
}

// here gives how the task runs on this system.
func (t editorTask) here() editorTask {
	own := map[string]*editorTask{"linux": t.Linux, "osx": t.Osx, "windows": t.Windows}[vscode.Platform]
	if own == nil {
		return t
	}
	merged := own.over(t)
	t.Type, t.Command, t.Args, t.Options = merged.Type, merged.Command, merged.Args, merged.Options
	return t
}

func editorTasks(root string, env caller.Env) ([]task, error) {
	var file editorTask
	if err := vscode.Read(root, filepath.Base(tasksFile), &file); err != nil {
		return nil, err
	}
	var tasks []task
	for _, entry := range file.Tasks {
		t := task{needs: entry.DependsOn, background: entry.IsBackground}
		t.Name, t.File = entry.name(), project.From(root, tasksFile)
		defaults := file.here()
		if len(entry.DependsOn) > 0 {
			defaults.Command, defaults.Args = word{}, nil
		}
		entry = entry.here().over(defaults)
		variables := &vscode.Variables{Workspace: root, Env: env}
		t.Dir = project.From(root, variables.Expand(cmp.Or(entry.Options.Cwd, entry.Path)))
		for _, key := range slices.Sorted(maps.Keys(entry.Options.Env)) {
			t.Env = append(t.Env, key+"="+variables.Expand(entry.Options.Env[key].Value))
		}
		t.err = t.setCommand(entry, variables)
		t.err = cmp.Or(t.err, variables.Err)
		tasks = append(tasks, t)
	}
	return tasks, nil
}

func (t *task) setCommand(entry editorTask, variables *vscode.Variables) error {
	words := append([]word{entry.Command}, entry.Args...)
	for i := range words {
		words[i].Value = variables.Expand(words[i].Value)
	}
	switch kind := strings.ToLower(strings.TrimSpace(entry.Type)); {
	case kind == "npm":
		t.Command, t.BeforeArgs = []string{"npm", "run", entry.Script}, []string{"--"}
	case kind != "" && kind != "shell" && kind != "process" && kind != "cppbuild":
		return fmt.Errorf("its type is %q, which an extension of the editor provides. Vise runs shell, process and npm tasks", entry.Type)
	case entry.Command.Value == "" && len(entry.DependsOn) == 0:
		return errors.New("it has no command")
	case entry.Command.Value == "":
	case kind == "shell":
		t.setShellCommand(words, entry.Options.Shell.Executable, entry.Options.Shell.Args, variables)
	default:
		for _, w := range words {
			t.Command = append(t.Command, w.Value)
		}
	}
	return nil
}

// setShellCommand joins the words into a line for the shell. As in the editor, a command without
// arguments is taken as it is, and otherwise a word is quoted if it has a space or asks for it.
func (t *task) setShellCommand(words []word, shell string, flags []string, variables *vscode.Variables) {
	var line []string
	for _, w := range words {
		quoted := len(w.Value) > 1 && strings.ContainsAny(w.Value[:1], `"'`) && w.Value[0] == w.Value[len(w.Value)-1]
		switch {
		case w.Quoting == "weak":
			line = append(line, `"`+w.Value+`"`)
		case w.Quoting != "" || len(words) > 1 && !quoted && (w.Value == "" || strings.Contains(w.Value, " ")):
			line = append(line, quote(w.Value))
		default:
			line = append(line, w.Value)
		}
	}
	t.ownShell = shell != ""
	if shell = variables.Expand(shell); shell == "" {
		shell = "sh"
		if runtime.GOOS == "windows" {
			shell, flags = "powershell", []string{"-NoProfile", "-Command"}
		} else if _, err := proc.LookPath("bash", variables.Env); err == nil {
			shell = "bash"
		}
	}
	if len(flags) == 0 {
		flags = []string{"-c"}
	}
	t.Command, t.inShell = slices.Concat([]string{shell}, flags, []string{strings.Join(line, " ")}), true
}

// quote makes one word of any text, for a POSIX shell or for PowerShell.
func quote(s string) string {
	if runtime.GOOS == "windows" { // PowerShell takes the curly quotes for quotes too
		return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(s) + "'"
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
