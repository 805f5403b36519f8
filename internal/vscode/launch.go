package vscode

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/shlex"
	"github.com/joho/godotenv"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
)

// Launch is what an entry of launch.json asks for, whichever extension it was written for.
type Launch struct {
	Program, Test, Attach string
	Args, BuildArgs, Env  []string
	Cwd                   string
	Task                  string // to run first
}

// LaunchEntry is an entry of launch.json that has not been interpreted.
type LaunchEntry map[string]json.RawMessage

// Launches reads the entries of launch.json.
func Launches(workspace string) ([]LaunchEntry, error) {
	var file struct{ Configurations []LaunchEntry }
	err := Read(workspace, "launch.json", &file)
	return file.Configurations, err
}

// Name is the name by which a person picks the entry.
func (e LaunchEntry) Name() (name string) {
	_ = json.Unmarshal(e["name"], &name) // one with no name cannot be picked
	return name
}

// words is a list of arguments, or one string that a shell would split.
type words []string

func (w *words) UnmarshalJSON(raw []byte) (err error) {
	var line string
	if json.Unmarshal(raw, &line) != nil {
		return json.Unmarshal(raw, (*[]string)(w))
	}
	*w, err = shlex.Split(line)
	return err
}

// scalar is a string or a number.
type scalar string

func (s *scalar) UnmarshalJSON(raw []byte) error {
	if json.Unmarshal(raw, (*string)(s)) != nil {
		*s = scalar(raw)
	}
	return nil
}

// launchFields has the fields of the extensions for Go, Python, Node, C++, LLDB and .NET.
type launchFields struct {
	Request, Mode, Program, Module, Cwd, EnvFile, PreLaunchTask string
	RuntimeExecutable, ProjectPath, Host, Address               string
	Args, BuildFlags, RuntimeArgs                               words
	Env                                                         map[string]scalar
	Environment                                                 []struct{ Name, Value string }
	ProcessID, Pid, ProcessName, Port                           scalar
	Connect                                                     struct {
		Host string
		Port scalar
	}
	Cargo *struct {
		Args   words
		Filter struct{ Name string }
	}
}

// Interpret lays the entry's settings for this system over it, and expands its variables.
func (e LaunchEntry) Interpret(v *Variables) (l Launch, err error) {
	var f launchFields
	raw, _ := json.Marshal(e)
	if err = json.Unmarshal(raw, &f); err == nil && e[Platform] != nil {
		err = json.Unmarshal(e[Platform], &f)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return l, fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
	} else if err != nil {
		return l, err
	}
	l = Launch{Task: f.PreLaunchTask}
	if strings.EqualFold(f.Request, "attach") {
		l.Attach, err = f.process(v)
		return l, cmp.Or(v.Err, err)
	}
	l.Program, l.Cwd = v.Expand(cmp.Or(f.Program, f.Module, f.ProjectPath)), v.Expand(f.Cwd)
	l.Args, l.BuildArgs = v.expandAll(f.Args), v.expandAll(f.BuildFlags)
	if l.Env, err = f.environment(v); err == nil {
		err = f.adapt(&l, v)
	}
	return l, cmp.Or(v.Err, err)
}

func (v *Variables) expandAll(list []string) (expanded []string) {
	for _, word := range list {
		expanded = append(expanded, v.Expand(word))
	}
	return expanded
}

func (f launchFields) process(v *Variables) (string, error) {
	if host := cmp.Or(f.Connect.Host, f.Host, f.Address, "localhost"); !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, host) {
		return "", fmt.Errorf("it attaches to %s, and Vise only attaches on this machine. Run Vise there", host)
	}
	if port := cmp.Or(f.Connect.Port, f.Port); port != "" {
		return ":" + v.Expand(string(port)), nil
	}
	if named := cmp.Or(string(f.ProcessID), string(f.Pid), string(f.ProcessName), f.Program); named != "" && named != "0" {
		return filepath.Base(v.Expand(named)), nil
	}
	return "", errors.New("it names no process. Give one as attach")
}

func (f launchFields) environment(v *Variables) (env []string, err error) {
	set := map[string]string{}
	if f.EnvFile != "" {
		path := v.Expand(f.EnvFile)
		if !filepath.IsAbs(path) {
			path = filepath.Join(v.Workspace, path)
		}
		file, err := files.Load(roots.Path{Abs: path, Shown: f.EnvFile})
		if err != nil {
			return nil, err
		}
		if set, err = godotenv.Unmarshal(file.WithLF().Text); err != nil { // its error would quote the file's secrets
			return nil, fmt.Errorf("%s has a line that is not NAME=value", f.EnvFile)
		}
	}
	for _, one := range f.Environment {
		set[one.Name] = v.Expand(one.Value)
	}
	for name, value := range f.Env {
		set[name] = v.Expand(string(value))
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		env = append(env, name+"="+set[name])
	}
	return env, nil
}

// adapt handles the entries that do not simply name a program.
func (f launchFields) adapt(l *Launch, v *Variables) error {
	runner, runtimeArgs := strings.TrimSuffix(filepath.Base(f.RuntimeExecutable), ".cmd"), v.expandAll(f.RuntimeArgs)
	switch {
	case f.Mode == "test":
		if l.Test, l.Args = takeOption(l.Args, "-test.run"); l.Test == "" {
			return errors.New("it runs all tests of a package, and Vise debugs one. Give that as test")
		}
		l.Test = strings.NewReplacer("^", "", "$", "").Replace(l.Test)
	case f.Cargo != nil:
		l.Program, _ = takeOption(f.Cargo.Args, "--bin")
		l.Program = cmp.Or(l.Program, f.Cargo.Filter.Name)
	case slices.Contains([]string{"npm", "pnpm", "yarn"}, runner):
		if runtimeArgs = slices.DeleteFunc(runtimeArgs, func(word string) bool { return word == "run" || word == "run-script" || word == "--" }); len(runtimeArgs) > 0 {
			l.Program, l.Args = runtimeArgs[0], append(runtimeArgs[1:], l.Args...)
		}
	case len(runtimeArgs) > 0:
		runtimeArgs = slices.DeleteFunc(runtimeArgs, func(word string) bool { return strings.HasPrefix(word, "--inspect") || word == "--nolazy" })
		l.Env = append(l.Env, "NODE_OPTIONS="+strings.Join(runtimeArgs, " "))
	}
	return nil
}

// takeOption takes "name value" or "name=value" out of arguments.
func takeOption(args []string, name string) (value string, rest []string) {
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, name+"="); ok {
			return value, slices.Concat(args[:i], args[i+1:])
		} else if arg == name && i+1 < len(args) {
			return args[i+1], slices.Concat(args[:i], args[i+2:])
		}
	}
	return "", args
}
