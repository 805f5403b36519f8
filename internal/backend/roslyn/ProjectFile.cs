using System.Text.RegularExpressions;

namespace Vise;

/// <summary>A use of one project by another.</summary>
sealed record Link(string Project, string? Framework, string[] Aliases);

/// <summary>Which of the compiler's errors can be believed, given what is missing from a project.</summary>
enum Trust { All, KnownNames, Syntax }

/// <summary>One project as it is compiled for one target framework.</summary>
sealed record Variant(string Framework, string Assembly, string? Namespace, CSharpCommandLineArguments Arguments, List<Link> Links)
{
    public HashSet<string> Sources { get; } = new(Arguments.SourceFiles.Select(source => Path.GetFullPath(source.Path)), Paths.Comparer);

    /// <summary>Whether it sees the projects that its references use. A restore would have listed them.</summary>
    public bool Transitive { get; init; }

    /// <summary>Whether its framework's own assemblies are missing, so that the SDK's must stand in.</summary>
    public bool Borrows { get; init; }

    public Trust Trust { get; init; }
}

/// <summary>What is known of one .csproj, and what that knowledge rests on.</summary>
sealed class ProjectFile
{
    static readonly string[] Inherited = ["Directory.Build.props", "Directory.Build.targets", "Directory.Packages.props", "global.json", ".editorconfig", ".globalconfig"];
    static readonly Regex ChoosesSources = new(@"<Compile\s+[^>]*\b(Include|Remove)\s*=|DefaultItemExcludes|DefaultExcludesInProjectFolder|<Import\s", RegexOptions.IgnoreCase);

    readonly Dictionary<string, Stamp> inputs = new(Paths.Comparer);

    public string Path { get; }
    public string Folder { get; }
    public List<Variant> Variants { get; } = [];
    public List<Fault> Faults { get; } = [];

    /// <summary>Whether its sources are just the files in its folder, so that MSBuild need not be asked about a new one.</summary>
    public bool Plain { get; private set; }

    /// <summary>Whether MSBuild gave an error for it.</summary>
    public bool Failed { get; private set; }

    public bool IsStale => inputs.Any(input => Stamp.Of(input.Key) != input.Value);

    /// <summary>Notes the state of its inputs, which must come before MSBuild reads them.</summary>
    public ProjectFile(string path)
    {
        (Path, Folder) = (path, Paths.Folder(path));
        Watch(Paths.Above(path).SelectMany(folder => Inherited.Select(name => System.IO.Path.Combine(folder, name))).Append(path));
        Plain = !inputs.Any(input => input.Value != default && Paths.Is(input.Key, ".csproj", ".props", ".targets") && ChoosesSources.IsMatch(File.ReadAllText(input.Key)));
    }

    /// <summary>Whether a source that has come or gone could be one of its own.</summary>
    public bool MayHold(string source) => Paths.Within(Folder, source) || !Plain && Variants.Any(variant => variant.Sources.Any(known =>
        Paths.Comparer.Equals(Paths.Folder(known), Paths.Folder(source))));

    public void Take(List<ILookup<string, string>> records, IEnumerable<Fault> errors, Setup setup)
    {
        var error = errors.FirstOrDefault();
        if (error is not null || records.Count == 0)
        {
            Failed = true;
            var outcome = records.Any(facts => facts.Contains("argument")) ? "MSBuild reports an error" : "the project did not load, so its code is checked only for syntax";
            Faults.Add(new(Path, error?.Line ?? 0, $"{outcome}: {error?.Message ?? "MSBuild does not know it as a C# project"}"));
        }
        if (records.Count == 0)
        {
            var guess = Paths.Find(Folder, ".cs").Select(source => ("source", source));
            records = [guess.Concat(GuessReferences().Select(project => ("reference", project + "||"))).ToLookup(fact => fact.Item1, fact => fact.Item2)];
        }
        Variants.AddRange(records.Select(facts => Read(facts, setup)));
    }

    // A file that is not even XML still shows which projects it meant to use.
    IEnumerable<string> GuessReferences() => !File.Exists(Path) ? [] :
        Regex.Matches(File.ReadAllText(Path), """<ProjectReference\s+Include\s*=\s*["']([^"'$]+)""").Select(match => Paths.Resolve(Folder, match.Groups[1].Value)).Where(File.Exists);

    Variant Read(ILookup<string, string> facts, Setup setup)
    {
        string? One(string key) => facts[key].FirstOrDefault();
        var compiled = facts.Contains("argument");
        var words = compiled ? facts["argument"] : ["/target:library", "/langversion:preview", "/unsafe", $"/define:{One("defines") ?? "DEBUG"}", .. facts["source"].Select(source => $"\"{source}\"")];
        var arguments = CSharpCommandLineParser.Default.Parse(words, Folder, sdkDirectory: null);
        var framework = One("framework") ?? "";
        var assets = One("assets") is { } named ? Paths.Resolve(Folder, named) : null;
        Plain &= !facts.Contains("project") || string.Equals(One("globs"), "truetrue", StringComparison.OrdinalIgnoreCase);

        var nearest = facts["nearest"].Select(fact => fact.Split('|')).ToLookup(fact => fact[0], fact => fact[1], Paths.Comparer);
        var links = facts["reference"].Select(fact => fact.Split('|')).Where(fact => !fact[1].Equals("false", StringComparison.OrdinalIgnoreCase))
            .Select(fact => new Link(fact[0], nearest[fact[0]].FirstOrDefault(), fact[2].Split(',', StringSplitOptions.TrimEntries | StringSplitOptions.RemoveEmptyEntries))).ToList();
        var libraries = arguments.MetadataReferences.Select(reference => Paths.Resolve(Folder, reference.Reference)).ToList();
        var analyzers = arguments.AnalyzerReferences.Select(reference => Paths.Resolve(Folder, reference.FilePath)).ToList();
        var borrows = !libraries.Any(library => System.IO.Path.GetFileName(library) is "System.Runtime.dll" or "mscorlib.dll" or "netstandard.dll");
        // Of the libraries, only those that are not an SDK's or a package's can change under the same path.
        Watch(libraries.Concat(analyzers).Where(library => !library.Split(System.IO.Path.DirectorySeparatorChar).Any(part => part is "packs" or "sdk" or ".nuget") && !IsOutputOf(links, library)).Concat(analyzers.Where(analyzer => IsOutputOf(links, analyzer))));
        Watch(arguments.AnalyzerConfigPaths.Where(config => !Paths.Within(setup.Scratch, config)));
        Watch(links.Where(link => !File.Exists(link.Project)).Select(link => link.Project));
        if (assets is not null) Watch([assets]);

        var restored = assets is not null && File.Exists(assets) ? File.ReadAllText(assets) : "";
        var packages = facts["package"].Select(fact => fact.Split('|')).Where(fact => !fact[1].Equals("true", StringComparison.OrdinalIgnoreCase)).Select(fact => fact[0])
            .Where(package => !restored.Contains($"\"{package}/", StringComparison.OrdinalIgnoreCase)).ToList();
        var unsound = !compiled;
        var absent = links.Where(link => !File.Exists(link.Project)).Select(link => System.IO.Path.GetRelativePath(Folder, link.Project)).ToList();
        if (absent.Count > 0) Note($"it refers to {Words.Some(absent)}, which does not exist");
        if (!unsound && packages.Count > 0) Note($"packages are not restored ({Words.Some(packages)}), so names that may be theirs are not checked; `build` restores them");
        if (!unsound && borrows) Note($"the assemblies of {(framework == "" ? "its framework" : framework)} are not installed, so it is checked against those of the SDK; `build` may restore them");
        var foreign = libraries.Where(library => links.Any(link => !Paths.Is(link.Project, ".csproj") && Paths.Within(Paths.Folder(link.Project), library)));
        var unbuilt = analyzers.Concat(foreign).Where(library => !File.Exists(library)).Select(library => System.IO.Path.GetFileName(library)).ToList();
        if (unbuilt.Count > 0) Note($"{Words.Some(unbuilt)} is not built, so names that it declares or generates are not checked; run `build`");
        return new(framework, One("assembly") ?? System.IO.Path.GetFileNameWithoutExtension(Path), One("namespace"), arguments, links)
        {
            Transitive = One("sdk") == "true" || !compiled,
            Borrows = borrows,
            Trust = unsound ? Trust.Syntax : packages.Count + absent.Count + unbuilt.Count > 0 || borrows ? Trust.KnownNames : Trust.All,
        };
    }

    static bool IsOutputOf(List<Link> links, string library) =>
        links.Any(link => Paths.Is(link.Project, ".csproj") && Paths.Within(Paths.Folder(link.Project), library));

    void Note(string message)
    {
        if (!Faults.Any(fault => fault.Message == message)) Faults.Add(new(Path, 0, message));
    }

    void Watch(IEnumerable<string> paths)
    {
        foreach (var path in paths) inputs.TryAdd(path, Stamp.Of(path));
    }
}

static class Words
{
    /// <summary>Names the first few of a list, and counts the rest.</summary>
    public static string Some(IEnumerable<string> items)
    {
        var all = items.Distinct().ToList();
        return string.Join(", ", all.Take(4)) + (all.Count > 4 ? $" and {all.Count - 4} more" : "");
    }
}
