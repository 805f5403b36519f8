using System.Runtime.CompilerServices;

namespace Vise;

/// <summary>The protocol's DiagnosticSeverity.</summary>
enum Severity { Error = 1, Warning, Information }

/// <summary>The protocol's Diagnostic.</summary>
sealed record Problem(Extent Range, Severity Severity, string? Code, string Message);

/// <summary>The compiler's errors and warnings. Analyzers are left to the build.</summary>
static class Problems
{
    /// <summary>The errors that a missing library causes.</summary>
    public static readonly string[] Unresolved = ["CS0012", "CS0103", "CS0115", "CS0234", "CS0246", "CS0400", "CS0538", "CS1061", "CS1069", "CS1935", "CS5001", "CS8795"];

    sealed record Checked(VersionStamp Own, VersionStamp Used, Project Project, List<(string Uri, Problem Problem)> Found);

    static readonly ConditionalWeakTable<ProjectId, Checked> Known = new();

    public static async Task<object> OfFile(Query query, string path)
    {
        var units = query.Documents(path).Select(document => query.Model.UnitOf(document.Project)).ToList();
        if (units.Count == 0) return new { kind = "unchanged", resultId = "" };
        return new { kind = "full", items = (await Of(query, units)).Where(found => found.Uri == Paths.ToUri(path)).Select(found => found.Problem) };
    }

    public static async Task<object> OfAll(Query query) => new
    {
        items = (await Of(query, query.Model.Units)).GroupBy(found => found.Uri, found => found.Problem).Select(file => new { kind = "full", uri = file.Key, items = file }),
    };

    static async Task<IEnumerable<(string Uri, Problem Problem)>> Of(Query query, IEnumerable<Unit> units)
    {
        List<(string, Problem)> all = [];
        foreach (var unit in units)
        {
            all.AddRange(await Compiled(query, unit));
            var faults = unit.File?.Faults ?? unit.Variant.Trust switch
            {
                Trust.Syntax => [.. unit.Variant.Sources.Select(source => new Fault(source, 0, "it is outside its project's build, so only its syntax is checked"))],
                Trust.KnownNames => [new(unit.Name, 0, "its #: directives are not followed, so names that they may bring are not checked")],
                _ => [],
            };
            var severity = unit.File?.Failed == true ? Severity.Error : Severity.Warning;
            all.AddRange(faults.Select(fault => (Paths.ToUri(fault.File), new Problem(new(new(fault.Line, 0), new(fault.Line, 0)), severity, null, fault.Message))));
            if (unit.File is not null && faults.Count > 0) query.Gaps.Add($"{query.Shown(unit.Name)} is not checked in full");
        }
        return all.Distinct();
    }

    /// <summary>Checks a project, unless only method bodies of other projects have changed since the last time.</summary>
    static async Task<List<(string, Problem)>> Compiled(Query query, Unit unit)
    {
        var project = query.Solution.GetProject(unit.Id)!;
        var (own, used) = (await project.GetLatestDocumentVersionAsync(query.Cancel), await project.GetDependentSemanticVersionAsync(query.Cancel));
        if (Known.TryGetValue(unit.Id, out var known) && (known.Own, known.Used) == (own, used) && !project.GetChanges(known.Project).GetChangedAdditionalDocuments().Any()) return known.Found;

        var compilation = (await project.GetCompilationAsync(query.Cancel))!;
        var diagnostics = unit.Variant.Trust == Trust.Syntax ? compilation.GetParseDiagnostics(query.Cancel) : compilation.GetDiagnostics(query.Cancel);
        List<(string, Problem)> found = [];
        foreach (var diagnostic in diagnostics.Where(one => one.Severity >= DiagnosticSeverity.Warning && !one.IsSuppressed))
        {
            // An error in what MSBuild or a generator wrote is shown on the project, since the client cannot see that file.
            var place = diagnostic.Location.IsInSource && query.PlaceOf(diagnostic.Location) is var at && !query.IsScratch(at) ? at
                : new Place(Paths.ToUri(unit.File?.Path ?? unit.Variant.Sources.First()), default);
            var severity = unit.Variant.Trust == Trust.KnownNames && Unresolved.Contains(diagnostic.Id) ? Severity.Information
                : diagnostic.Severity == DiagnosticSeverity.Error ? Severity.Error : Severity.Warning;
            found.Add((place.Uri, new(place.Range, severity, diagnostic.Id, $"{diagnostic.Id}: {diagnostic.GetMessage()}")));
        }
        Known.AddOrUpdate(unit.Id, new(own, used, project, found));
        return found;
    }
}
