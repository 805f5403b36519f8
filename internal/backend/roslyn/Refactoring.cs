using System.Text.Json.Nodes;
using Microsoft.CodeAnalysis.Formatting;
using Microsoft.CodeAnalysis.Rename;

namespace Vise;

/// <summary>The protocol's TextEdit.</summary>
sealed record Edit(Extent Range, string NewText);

/// <summary>The protocol's WorkspaceEdit.</summary>
sealed record Change(List<object> DocumentChanges);

static class Refactoring
{
    public static async Task<Change> Rename(Query query, Target? target, string name)
    {
        var symbol = Navigation.Original(target?.Symbol ?? throw new Refusal("there is no symbol there to rename"));
        if (symbol is IMethodSymbol { MethodKind: MethodKind.Constructor or MethodKind.StaticConstructor or MethodKind.Destructor }) symbol = symbol.ContainingType;
        if (SyntaxFacts.GetKeywordKind(name) != SyntaxKind.None) throw new Refusal($"{name} is a keyword of C#. As a name, it is written @{name}");
        if (!SyntaxFacts.IsValidIdentifier(name.StartsWith('@') ? name[1..] : name)) throw new Refusal($"{name} is not a valid name in C#");
        if (!symbol.Locations.Any(location => location.IsInSource && query.IsWritten(location.SourceTree)))
        {
            throw new Refusal($"{symbol.Name} is declared in {(symbol.Locations.Any(location => location.IsInSource) ? "generated code" : symbol.ContainingAssembly?.Name)}, which cannot be changed");
        }
        if (!symbol.CanBeReferencedByName && symbol is not IMethodSymbol { MethodKind: MethodKind.ExplicitInterfaceImplementation }) throw new Refusal($"{symbol} has no name to change");

        var generated = (await Navigation.Uses(query, symbol)).Where(use => !query.IsWritten(use.Location.SourceTree!)).Select(use => query.PlaceOf(use.Location)).Where(place => !query.IsScratch(place)).ToList();
        if (generated.Count > 0) query.Gaps.Add($"uses in markup were not renamed: {Words.Some(generated.Select(place => $"{query.Shown(Paths.FromUri(place.Uri))}:{place.Range.Start.Line + 1}"))}");
        return await ChangeTo(query, await Renamer.RenameSymbolAsync(query.Solution, symbol, new SymbolRenameOptions(), name, query.Cancel));
    }

    public static async Task<List<Edit>> Format(Query query, string path, JsonNode? range, JsonNode? indentation)
    {
        var document = query.Document(path);
        var (text, root) = (await document.GetTextAsync(query.Cancel), (await document.GetSyntaxRootAsync(query.Cancel))!);
        var configured = document.Project.AnalyzerOptions.AnalyzerConfigOptionsProvider.GetOptions(root.SyntaxTree);
        var options = (await document.GetOptionsAsync(query.Cancel)).WithChangedOption(FormattingOptions.NewLine, LanguageNames.CSharp, text.ToString().Contains("\r\n") ? "\r\n" : "\n");
        if (!configured.TryGetValue("indent_style", out _) && (bool?)indentation?["insertSpaces"] is { } spaces)
        {
            options = options.WithChangedOption(FormattingOptions.UseTabs, LanguageNames.CSharp, !spaces);
        }
        if (!configured.TryGetValue("indent_size", out _) && (int?)indentation?["tabSize"] is > 1 and { } size)
        {
            options = options.WithChangedOption(FormattingOptions.IndentationSize, LanguageNames.CSharp, size).WithChangedOption(FormattingOptions.TabSize, LanguageNames.CSharp, size);
        }
        var span = range is null ? root.FullSpan : text.SpanOf(range);
        return Edits(text, Formatter.GetFormattedTextChanges(root, span, query.Solution.Workspace, options, query.Cancel));
    }

    /// <summary>Gives the edits that make the query's solution into another.</summary>
    public static async Task<Change> ChangeTo(Query query, Solution after)
    {
        List<object> steps = [];
        void Edit(string path, List<Edit> edits) => steps.Add(new { textDocument = new { uri = Paths.ToUri(path) }, edits });
        var projects = after.GetChanges(query.Solution).GetProjectChanges().ToList();
        // A file that several projects compile has a document in each.
        foreach (var copies in projects.SelectMany(project => project.GetChangedDocuments()).Select(id => query.Solution.GetDocument(id)!).Where(one => one.FilePath is not null).GroupBy(one => one.FilePath!))
        {
            List<TextChange> changes = [];
            foreach (var before in copies)
            {
                changes.AddRange([.. (await after.GetDocument(before.Id)!.GetTextChangesAsync(before, query.Cancel)).Where(change => !changes.Any(known => known.Span.IntersectsWith(change.Span)))]);
            }
            if (!query.IsScratch(new(Paths.ToUri(copies.Key), default)) && Edits(await copies.First().GetTextAsync(query.Cancel), changes) is { Count: > 0 } edits) Edit(copies.Key, edits);
        }
        foreach (var added in projects.SelectMany(project => project.GetAddedDocuments()).Select(id => after.GetDocument(id)!))
        {
            var folder = Paths.Folder(added.Project.FilePath ?? added.Project.Documents.First(one => one.FilePath is not null).FilePath!);
            var path = added.FilePath ?? Path.Combine([folder, .. added.Folders, added.Name]);
            if (File.Exists(path)) throw new Refusal($"{query.Shown(path)} exists already");
            steps.Add(new { kind = "create", uri = Paths.ToUri(path) });
            Edit(path, [new(default, (await added.GetTextAsync(query.Cancel)).ToString())]);
        }
        return new(steps);
    }

    static List<Edit> Edits(SourceText text, IEnumerable<TextChange> changes) =>
        [.. changes.Where(change => text.ToString(change.Span) != change.NewText).Select(change => new Edit(text.RangeOf(change.Span), change.NewText ?? ""))];
}
