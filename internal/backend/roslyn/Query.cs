using System.Text.Json.Nodes;
using Microsoft.CodeAnalysis.FindSymbols;

namespace Vise;

/// <summary>The symbol at a position, and the document in which it was found.</summary>
sealed record Target(ISymbol Symbol, Document Document);

/// <summary>One request's view of the code.</summary>
sealed class Query(Setup setup, string root, Model model, Texts texts, CancellationToken cancel)
{
    public Model Model => model;
    public Solution Solution { get; } = model.Solution;
    public Texts Texts => texts;
    public CancellationToken Cancel => cancel;

    /// <summary>Why the answer may be incomplete.</summary>
    public List<string> Gaps { get; } = [];

    public string Shown(string path) => Paths.Within(root, path) ? Path.GetRelativePath(root, path).Replace('\\', '/') : path;

    /// <summary>Gives a file's document in each project that compiles it.</summary>
    public List<Document> Documents(string path) => [.. Solution.GetDocumentIdsWithFilePath(path).Select(Solution.GetDocument).OfType<Document>()];

    public Document Document(string path) => Documents(path).FirstOrDefault() ?? throw new Refusal($"{Shown(path)} is not a source of any project");

    public async Task<Target?> TargetAt(string path, JsonNode position)
    {
        if (Documents(path) is not [var first, ..] documents) return await Stubs.TargetAt(this, path, position);
        var offset = (await first.GetTextAsync(cancel)).OffsetOf(position);
        foreach (var document in documents) // code under #if is in only some of them
        {
            var symbol = await SymbolFinder.FindSymbolAtPositionAsync(document, offset, cancel);
            if (symbol is null && (await document.GetSyntaxRootAsync(cancel))!.FindToken(offset).Parent is BaseMethodDeclarationSyntax or IndexerDeclarationSyntax)
            {
                var semantics = (await document.GetSemanticModelAsync(cancel))!;
                symbol = semantics.GetDeclaredSymbol(semantics.SyntaxTree.GetRoot(cancel).FindToken(offset).Parent!, cancel);
            }
            if (symbol is not (null or IErrorTypeSymbol)) return new(symbol, document);
        }
        return null;
    }

    /// <summary>Gives the place of some source. Generated code is first written out, so that it can be read.</summary>
    public Place PlaceOf(Location location)
    {
        var (tree, mapped) = (location.SourceTree!, location.GetMappedLineSpan());
        if (IsWritten(tree)) return new(Paths.ToUri(tree.FilePath), tree.GetText(cancel).RangeOf(location.SourceSpan));
        if (mapped.HasMappedPath && File.Exists(mapped.Path)) return new(Paths.ToUri(Path.GetFullPath(mapped.Path)), Lines.RangeOf(mapped.Span));
        var text = tree.GetText(cancel);
        return new(Paths.ToUri(Publish(Paths.Key(tree.FilePath), Path.GetFileName(tree.FilePath), text.ToString())), text.RangeOf(location.SourceSpan));
    }

    /// <summary>Whether a tree is that of a file, as against a generator's output.</summary>
    public bool IsWritten(SyntaxTree tree) => Solution.GetDocument(tree) is { FilePath: not null } and not SourceGeneratedDocument;

    public bool IsScratch(Place place) => Paths.Within(setup.Scratch, Paths.FromUri(place.Uri));

    public string Publish(string folder, string name, string text)
    {
        var path = Path.Combine(setup.Scratch, "sources", folder, name is "" ? "Generated.cs" : name);
        Paths.Publish(path, text);
        return path;
    }

    /// <summary>Notes the projects in which a use of a symbol may have been missed.</summary>
    public void NoteBlindSpots(ISymbol symbol)
    {
        if (symbol is ILocalSymbol or IRangeVariableSymbol or ILabelSymbol) return;
        foreach (var unit in model.Units.Where(unit => unit.Variant.Trust != Trust.All))
        {
            var holders = unit.Variant.Sources.Where(source => texts.Of(source)?.ToString().Contains(symbol.Name) == true).ToList();
            if (holders.Count == 0) continue;
            Gaps.Add(unit.File is { Faults: [var fault, ..] } ? $"in {Shown(fault.File)}, {fault.Message}"
                : $"the name is also in files outside the build: {Words.Some(holders.Select(Shown))}");
        }
    }
}
