using System.Reflection;
using System.Text.Json.Nodes;
using Microsoft.CodeAnalysis.CodeActions;
using Microsoft.CodeAnalysis.CodeFixes;
using Microsoft.CodeAnalysis.Formatting;

namespace Vise;

/// <summary>The protocol's CodeAction.</summary>
sealed record Offer(string Title, string Kind, bool IsPreferred, Change Edit);

/// <summary>Roslyn's own fixes for the compiler's errors and warnings.</summary>
static class Fixes
{
    public const string QuickFix = "quickfix", OrganizeImports = "source.organizeImports";
    const int Most = 20;
    const string UnusedUsing = "CS8019";

    // Their types are internal. Those that need services of an editor are left out.
    static readonly Lazy<ILookup<string, CodeFixProvider>> Providers = new(() =>
        new[] { "Microsoft.CodeAnalysis.CSharp.Features", "Microsoft.CodeAnalysis.Features" }.SelectMany(name => TypesOf(Assembly.Load(name)))
            .Where(type => !type.IsAbstract && type.IsSubclassOf(typeof(CodeFixProvider)) && type.GetCustomAttribute<ExportCodeFixProviderAttribute>()?.Languages.Contains(LanguageNames.CSharp) == true)
            .Select(type => type.GetConstructor(Type.EmptyTypes)?.Invoke(null)).OfType<CodeFixProvider>().OrderBy(provider => !AddsUsings(provider))
            .SelectMany(provider => provider.FixableDiagnosticIds.Distinct().Select(id => (id, provider))).ToLookup(pair => pair.id, pair => pair.provider));

    static IEnumerable<Type> TypesOf(Assembly assembly)
    {
        try
        {
            return assembly.GetTypes();
        }
        catch (ReflectionTypeLoadException e)
        {
            return e.Types.OfType<Type>();
        }
    }

    static bool AddsUsings(CodeFixProvider provider) => provider.GetType().Name == "CSharpAddImportCodeFixProvider";

    public static async Task<List<Offer>> For(Query query, string path, JsonNode range, List<string>? only)
    {
        bool Wanted(string kind) => only?.Any(asked => kind == asked || kind.StartsWith(asked + ".")) ?? kind == QuickFix;
        var document = query.Document(path);
        List<Offer> offers = [];
        if (Wanted(OrganizeImports)) offers.Add(new("Add, remove and sort usings", OrganizeImports, true, await Refactoring.ChangeTo(query, (await Organize(query, document)).Project.Solution)));
        if (!Wanted(QuickFix)) return offers;

        var span = (await document.GetTextAsync(query.Cancel)).SpanOf(range);
        foreach (var diagnostic in (await Diagnose(query, document)).Where(one => one.Location.SourceSpan.IntersectsWith(span) && one.Severity >= DiagnosticSeverity.Warning))
        {
            foreach (var provider in Providers.Value[diagnostic.Id].TakeWhile(_ => offers.Count < Most))
            {
                var fixes = await Try(query, provider, document, diagnostic);
                offers.AddRange([.. fixes.Where(fix => !offers.Any(offer => offer.Title == fix.Title)).Select(fix => new Offer(fix.Title, QuickFix, AddsUsings(provider) && fixes.Count == 1, fix.Edit))]);
            }
        }
        return offers;
    }

    static async Task<IEnumerable<Diagnostic>> Diagnose(Query query, Document document) => (await document.GetSemanticModelAsync(query.Cancel))!.GetDiagnostics(cancellationToken: query.Cancel);

    /// <summary>Works out a provider's fixes that only change or add source files.</summary>
    static async Task<List<(string Title, Solution After, Change Edit)>> Try(Query query, CodeFixProvider provider, Document document, Diagnostic diagnostic)
    {
        List<CodeAction> actions = [];
        List<(string, Solution, Change)> fixes = [];
        try
        {
            await provider.RegisterCodeFixesAsync(new(document, diagnostic, (action, _) => actions.Add(action), query.Cancel));
            foreach (var action in actions.SelectMany(Leaves).Where(action => action is not CodeActionWithOptions).Take(Most))
            {
                if ((await action.GetOperationsAsync(query.Cancel)).OfType<ApplyChangesOperation>().FirstOrDefault() is not { ChangedSolution: var after }) continue;
                if (after.GetChanges(query.Solution).GetProjectChanges().Any(project => project.GetAddedProjectReferences().Any() || project.GetAddedMetadataReferences().Any())) continue;
                if (await Refactoring.ChangeTo(query, after) is { DocumentChanges.Count: > 0 } edit) fixes.Add((action.Title, after, edit));
            }
        }
        catch (Exception e) when (e is not OperationCanceledException)
        {
            Console.Error.WriteLine($"{provider.GetType().Name}: {e}"); // one that fails outside an editor must not hide the others
        }
        return fixes;
    }

    // Before Roslyn 4.9, the property is not public.
    static IEnumerable<CodeAction> Leaves(CodeAction action) =>
        typeof(CodeAction).GetProperty("NestedActions")?.GetValue(action) is IEnumerable<CodeAction> nested && nested.Any() ? nested.SelectMany(Leaves) : [action];

    static async Task<Document> Organize(Query query, Document document)
    {
        HashSet<string> tried = [];
        while ((await Diagnose(query, document)).FirstOrDefault(one => Problems.Unresolved.Contains(one.Id) && tried.Add(one.GetMessage())) is { } unknown)
        {
            if (Providers.Value[unknown.Id].FirstOrDefault(AddsUsings) is { } provider && await Try(query, provider, document, unknown) is [var only] && only.Title.EndsWith(';'))
            {
                document = only.After.GetDocument(document.Id)!;
            }
        }
        // A using that seems idle may serve a name that is unknown as yet, or code under another #if.
        var (diagnostics, root) = ((await Diagnose(query, document)).ToList(), (await document.GetSyntaxRootAsync(query.Cancel))!);
        if (diagnostics.Any(one => Problems.Unresolved.Contains(one.Id)) || root.DescendantTrivia().Any(trivia => trivia.IsKind(SyntaxKind.DisabledTextTrivia)))
        {
            query.Gaps.Add("no using was removed, since the file has unknown names or code under an #if that is off");
        }
        else
        {
            var text = await document.GetTextAsync(query.Cancel);
            var idle = diagnostics.Where(one => one.Id == UnusedUsing).Select(one => root.FindNode(one.Location.SourceSpan)).OfType<UsingDirectiveSyntax>().Where(one => one.GlobalKeyword == default);
            document = document.WithText(text.WithChanges(idle.Select(one => new TextChange(Removal(text, one), ""))));
        }
        return await Formatter.OrganizeImportsAsync(document, query.Cancel);
    }

    /// <summary>Gives a directive's line, less any comments above it; or just the directive, if it shares the line.</summary>
    static TextSpan Removal(SourceText text, UsingDirectiveSyntax directive)
    {
        var line = text.Lines.GetLineFromPosition(directive.SpanStart);
        return line.ToString().Trim() == directive.ToString() ? line.SpanIncludingLineBreak : directive.Span;
    }
}
