namespace Vise;

/// <summary>Roslyn's solution. It is changed as little as can be, so that Roslyn keeps what it has worked out.</summary>
sealed class Model(Setup setup, Texts texts, Solution solution)
{
    readonly Libraries libraries = new();
    Dictionary<Variant, Unit> units = new(ReferenceEqualityComparer.Instance);

    public Solution Solution => solution;

    public IEnumerable<Unit> Units => units.Values;

    public Unit UnitOf(Project project) => Units.First(unit => unit.Id == project.Id);

    /// <summary>Makes these the projects. One that was there before stays, and gets the sources that it now has.</summary>
    public void Reshape(List<Unit> wanted)
    {
        var before = units;
        units = new(ReferenceEqualityComparer.Instance);
        foreach (var unit in wanted.Where(unit => unit.File is not null || unit.Variant.Sources.Count > 0)) units[unit.Variant] = before.GetValueOrDefault(unit.Variant) ?? unit;
        foreach (var gone in before.Values.Where(unit => !units.ContainsKey(unit.Variant))) solution = solution.RemoveProject(gone.Id);
        foreach (var added in Units.Where(unit => !before.ContainsKey(unit.Variant))) Add(added);
        var byFile = Units.ToLookup(unit => unit.Name, Paths.Comparer);
        foreach (var unit in Units)
        {
            SetSources(unit);
            SetReferences(unit, byFile);
        }
    }

    public void Reread(IEnumerable<string> paths)
    {
        foreach (var path in paths)
        {
            var text = TextOf(path);
            foreach (var id in solution.GetDocumentIdsWithFilePath(path))
            {
                if (solution.GetDocument(id) is { } document && !(document.TryGetText(out var old) && old.ContentEquals(text))) solution = solution.WithDocumentText(id, text);
                else if (solution.ContainsAdditionalDocument(id)) solution = solution.WithAdditionalDocumentText(id, text);
            }
        }
    }

    SourceText TextOf(string path) => texts.Of(path) ?? SourceText.From("", Encoding.UTF8);

    DocumentInfo Describe(Unit unit, string path)
    {
        var within = unit.File is not null && Paths.Within(unit.File.Folder, path);
        var folders = within ? Path.GetRelativePath(unit.File!.Folder, path).Split(Path.DirectorySeparatorChar)[..^1] : [];
        var loader = TextLoader.From(TextAndVersion.Create(TextOf(path), VersionStamp.Create(), path));
        return DocumentInfo.Create(DocumentId.CreateNewId(unit.Id), Path.GetFileName(path), folders, loader: loader, filePath: path);
    }

    void Add(Unit unit)
    {
        var (variant, arguments) = (unit.Variant, unit.Variant.Arguments);
        var options = arguments.CompilationOptions.WithAssemblyIdentityComparer(DesktopAssemblyIdentityComparer.Default)
            .WithStrongNameProvider(new DesktopStrongNameProvider(arguments.KeyFileSearchPaths))
            .WithXmlReferenceResolver(new XmlFileResolver(arguments.BaseDirectory)).WithSourceReferenceResolver(new SourceFileResolver([], arguments.BaseDirectory));
        // Names in doc comments are references too, whether or not the project writes a documentation file.
        var parsing = arguments.ParseOptions.DocumentationMode == DocumentationMode.None ? arguments.ParseOptions.WithDocumentationMode(DocumentationMode.Parse) : arguments.ParseOptions;
        var analyzers = arguments.AnalyzerReferences.Select(reference => Paths.Resolve(arguments.BaseDirectory!, reference.FilePath)).Where(File.Exists).Distinct();
        solution = solution.AddProject(ProjectInfo.Create(unit.Id, VersionStamp.Create(), $"{variant.Assembly} {variant.Framework}".Trim(), variant.Assembly, LanguageNames.CSharp,
            filePath: unit.File?.Path, compilationOptions: options, parseOptions: parsing, analyzerReferences: [.. analyzers.Select(libraries.Analyzer)],
            additionalDocuments: [.. arguments.AdditionalFiles.Select(file => Describe(unit, Path.GetFullPath(file.Path)))]));
        solution = solution.AddAnalyzerConfigDocuments([.. arguments.AnalyzerConfigPaths.Select(Path.GetFullPath).Distinct().Select(path => Describe(unit, path))]);
        solution = solution.GetProject(unit.Id)!.WithDefaultNamespace(variant.Namespace).Solution;
        if (unit.File is null) solution = solution.AddDocument(DocumentId.CreateNewId(unit.Id), "Usings.g.cs", LooseFiles.ImplicitUsings);
    }

    void SetSources(Unit unit)
    {
        var present = solution.GetProject(unit.Id)!.Documents.Where(document => document.FilePath is not null).ToList();
        solution = solution.RemoveDocuments([.. present.Where(document => !unit.Variant.Sources.Contains(document.FilePath!)).Select(document => document.Id)])
            .AddDocuments([.. unit.Variant.Sources.Except(present.Select(document => document.FilePath!), Paths.Comparer).Order().Select(path => Describe(unit, path))]);
    }

    void SetReferences(Unit unit, ILookup<string, Unit> byFile)
    {
        var used = new Dictionary<ProjectId, (Unit Unit, Link Link)>();
        for (var queue = new Queue<Unit>([unit]); queue.TryDequeue(out var user);)
        {
            foreach (var link in user.Variant.Links)
            {
                var all = byFile[link.Project];
                var other = all.FirstOrDefault(one => one.Variant.Framework == (link.Framework ?? unit.Variant.Framework)) ?? all.FirstOrDefault();
                // Roslyn refuses a cycle, as the build will.
                if (other is null || other == unit || solution.GetProjectDependencyGraph().GetProjectsThatThisProjectTransitivelyDependsOn(other.Id).Contains(unit.Id)) continue;
                if (used.TryAdd(other.Id, (other, link)) && unit.Variant.Transitive) queue.Enqueue(other);
            }
        }
        var arguments = unit.Variant.Arguments;
        var own = used.Values.Select(use => use.Unit.Variant.Assembly).ToHashSet(StringComparer.OrdinalIgnoreCase);
        var named = arguments.MetadataReferences.Select(reference => (Path: Paths.Resolve(arguments.BaseDirectory!, reference.Reference), reference.Properties))
            .Concat(unit.Variant.Borrows ? Directory.GetFiles(setup.Framework, "*.dll").Select(path => (path, MetadataReferenceProperties.Assembly)) : []);
        List<MetadataReference> assemblies = [.. named.Distinct().Where(one => !own.Contains(Path.GetFileNameWithoutExtension(one.Item1)) && File.Exists(one.Item1))
            .Select(one => libraries.Assembly(one.Item1, one.Item2))];
        List<ProjectReference> references = [.. used.Values.Select(use => new ProjectReference(use.Unit.Id, [.. use.Link.Aliases]))];
        var project = solution.GetProject(unit.Id)!;
        if (!project.MetadataReferences.SequenceEqual(assemblies)) solution = solution.WithProjectMetadataReferences(unit.Id, assemblies);
        if (!project.AllProjectReferences.SequenceEqual(references)) solution = solution.WithProjectReferences(unit.Id, references);
    }
}
