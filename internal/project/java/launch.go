package java

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

var (
	mainMethod  = text.NewPattern(`(?m)^[\w\s{]*\bvoid\s+main\s*\(`)
	packageName = text.NewPattern(`(?m)^package\s+([\w.]+)`)
)

func (e *Ecosystem) mains(sources []string) []string {
	return slices.DeleteFunc(slices.Clone(sources), func(path string) bool { return e.IsTest(path) || !mainMethod().MatchString(files.Text(path)) })
}

func classOf(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".java")
	if m := packageName().FindStringSubmatch(files.Text(path)); m != nil {
		return m[1] + "." + name
	}
	return name
}

// Programs finds the classes with a main method, by file or by name.
func (e *Ecosystem) Programs(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) (found []project.Candidate, _ error) {
	if filepath.IsAbs(r.Program) && project.IsFile(r.Program) {
		scopes, r.Program = e.ScopesOf(ctx, e, r.Program), ""
	}
	for _, scope := range scopes {
		for _, path := range e.mains(scope.Sources) {
			if class := classOf(path); r.Program == "" || strings.HasSuffix("."+class, "."+r.Program) {
				found = append(found, project.Candidate{Name: e.Shown(path), Path: path, Root: scope.Root, Prepare: func(ctx context.Context, dir string) (project.Launch, error) {
					module := e.moduleOf(scope.Root, path)
					java, err := e.Backends.Toolchain(ctx, e.Language(), module)
					classes, failure := e.classPath(ctx, project.Scope{Root: scope.Root, Path: module}, r)
					// The Java on PATH may be older than the one that the build has compiled for.
					if home := cmp.Or(files.Text(filepath.Join(r.Scratch, "home")), caller.From(ctx).Env.Get("JAVA_HOME")); home != "" && e.isBuilt(scope.Root) {
						java = filepath.Join(home, "bin", filepath.Base(java))
					}
					return project.Launch{
						Language: e.Language(), Toolchain: java, Runner: []string{java, "-cp", classes}, Program: class,
						Dir: cmp.Or(dir, module), Env: caller.From(ctx).Env, Compiled: true, Holds: module,
					}, cmp.Or(err, failure)
				}})
			}
		}
	}
	return found, nil
}

// gradlePath adds a task that writes a module's class path and Java's home to files beside the script.
const gradlePath = `def beside = buildscript.sourceFile.parentFile
allprojects { pluginManager.withPlugin("java") {
  if (projectDir != gradle.startParameter.currentDir) return
  def path = sourceSets.main.runtimeClasspath, launcher = javaToolchains.launcherFor(java.toolchain)
  tasks.register("visePath") {
    dependsOn path
    doLast {
      new File(beside, "path").setText(path.asPath, "UTF-8")
      new File(beside, "home").setText(launcher.get().metadata.installationPath.toString(), "UTF-8")
    }
  }
} }
`

// classPath compiles a module, and gives all that it runs with.
func (e *Ecosystem) classPath(ctx context.Context, module project.Scope, r project.LaunchRequest) (string, error) {
	answer, script := filepath.Join(r.Scratch, "path"), filepath.Join(r.Scratch, "path.gradle")
	goals, own := []string{"visePath", "--init-script=" + script}, []string(nil)
	if isMaven(module.Root) {
		goals, own = []string{"compile"}, []string{filepath.Join(module.Path, "target", "classes")}
		// The plugin is fetched only for a module that needs more than its own classes.
		described, _ := describeMaven(module.Root)
		if slices.ContainsFunc(described, func(p project.Project) bool {
			return p.Path == module.Path && (len(p.References) > 0 || slices.ContainsFunc(p.Packages, func(k project.Package) bool { return k.Group != "test" }))
		}) {
			goals = append(goals, "dependency:build-classpath", "-DincludeScope=runtime", "-Dmdep.outputFile="+answer)
		}
	}
	spec, err := e.command(ctx, module.Root, append(e.goals(module, r.Configuration, goals...), r.BuildArgs...)...)
	if !e.isBuilt(module.Root) {
		spec, own, err = e.javac(ctx, module.Root, r.Scratch, r.BuildArgs), []string{r.Scratch}, nil
	}
	var report project.BuildReport
	if err = cmp.Or(err, os.WriteFile(script, []byte(gradlePath), 0o600)); err == nil {
		err = e.run(ctx, spec, &report)
	}
	separator := string(os.PathListSeparator)
	return strings.Trim(strings.Join(append(own, files.Text(answer)), separator), separator), cmp.Or(err, report.Failed())
}
