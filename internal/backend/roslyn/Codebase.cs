using Microsoft.CodeAnalysis.Host.Mef;

namespace Vise;

/// <summary>One of Roslyn's projects: a variant of a project file, or some files that no project has.</summary>
sealed record Unit(string Name, ProjectFile? File, Variant Variant)
{
    public ProjectId Id { get; } = ProjectId.CreateNewId(Name);
}

/// <summary>All the C# below a folder, and the projects elsewhere that it uses, kept in step with the disk.</summary>
sealed class Codebase(Setup setup, string root)
{
    static readonly string[] Markup = [".razor", ".cshtml", ".xaml", ".axaml", ".resx"];

    readonly Dictionary<string, ProjectFile> projects = new(Paths.Comparer);
    readonly HashSet<string> listed = new(Paths.Comparer); // the sources and project files below the root
    readonly HashSet<string> markup = new(Paths.Comparer);
    readonly LooseFiles loose = new();
    Model? model;

    public Texts Texts { get; } = new();

    public async Task<Query> Query(CancellationToken cancel)
    {
        Texts.Look();
        var changed = Texts.TakeChanged();
        try
        {
            await CatchUp(changed);
        }
        catch
        {
            model = null; // so that nothing is answered from half an update
            throw;
        }
        return new Query(setup, root, model!, Texts, cancel);
    }

    async Task CatchUp(HashSet<string> changed)
    {
        var reshaped = model is null;
        if (model is null) List();
        var stale = projects.Values.Where(project => project.IsStale).ToHashSet();
        foreach (var path in changed) reshaped |= Take(path, stale);
        foreach (var project in stale) projects.Remove(project.Path);
        if (reshaped || stale.Count > 0) await Load();

        model ??= new Model(setup, Texts, new AdhocWorkspace(MefHostServices.DefaultHost).CurrentSolution);
        if (reshaped || stale.Count > 0 || changed.Any(loose.Holds))
        {
            var units = projects.Values.SelectMany(project => project.Variants.Select(variant => new Unit(project.Path, project, variant))).ToList();
            var orphans = listed.Where(path => Paths.Is(path, ".cs")).Except(units.SelectMany(unit => unit.Variant.Sources), Paths.Comparer);
            model.Reshape([.. units, .. loose.Group(orphans, projects.Values, Texts)]);
        }
        model.Reread(changed);
    }

    void List()
    {
        projects.Clear();
        listed.Clear();
        foreach (var path in Paths.Find(root, [".cs", ".csproj", .. Markup])) (Paths.Is(path, Markup) ? markup : listed).Add(path);
    }

    /// <summary>Notes which projects a changed file puts out of date, and tells whether a file has come or gone.</summary>
    bool Take(string path, HashSet<ProjectFile> stale)
    {
        var around = projects.Values.Where(project => project.MayHold(path));
        if (Paths.Is(path, ".props", ".targets"))
        {
            // Any project may import it. What a restore writes comes with the assets file, which is watched.
            if (!IsSkipped(path)) stale.UnionWith(projects.Values);
            return false;
        }
        if (Paths.Is(path, Markup))
        {
            // Razor files are read by a generator. The others become code only in MSBuild.
            if ((File.Exists(path) ? markup.Add(path) : markup.Remove(path)) || !Paths.Is(path, ".razor", ".cshtml")) stale.UnionWith(around);
            return false;
        }
        if (!Paths.Is(path, ".cs", ".csproj") || IsSkipped(path)) return false;
        var exists = Texts.Of(path) is not null;
        if (!(exists ? listed.Add(path) : listed.Remove(path))) return false;
        foreach (var project in Paths.Is(path, ".cs") ? around : [])
        {
            // MSBuild cannot see a file that is only open, and has nothing to say of one that was.
            if (!project.Plain && (File.Exists(path) || !exists && !Texts.WasImagined(path))) stale.Add(project);
            else project.Variants.ForEach(variant => _ = exists ? variant.Sources.Add(path) : variant.Sources.Remove(path));
        }
        return true;
    }

    bool IsSkipped(string path) => Paths.Above(path).TakeWhile(folder => !Paths.Comparer.Equals(folder, root)).Any(Paths.IsSkipped);

    async Task Load()
    {
        for (List<ProjectFile> fresh; (fresh = [.. Wanted().Where(path => !projects.ContainsKey(path)).Select(path => new ProjectFile(path))]).Count > 0;)
        {
            var (records, faults) = await new MSBuild(setup, root).Describe(fresh.ToDictionary(project => project.Path, SolutionFolder, Paths.Comparer));
            var byProject = records.ToLookup(facts => facts["project"].First(), Paths.Comparer);
            foreach (var project in fresh)
            {
                project.Take([.. byProject[project.Path]], faults[project.Path], setup);
                projects[project.Path] = project;
            }
        }
    }

    IEnumerable<string> Wanted() => projects.Values.SelectMany(project => project.Variants).SelectMany(variant => variant.Links).Select(link => link.Project)
        .Concat(listed).Where(path => Paths.Is(path, ".csproj") && File.Exists(path)).Distinct(Paths.Comparer);

    static string SolutionFolder(ProjectFile project) => Paths.Above(project.Path).FirstOrDefault(folder =>
        Directory.EnumerateFiles(folder, "*.sln*", new EnumerationOptions()).Any(file => Paths.Is(file, ".sln", ".slnx"))) ?? project.Folder;
}
