using Microsoft.CodeAnalysis.Operations;

namespace Vise;

/// <summary>The protocol's CallHierarchyItem.</summary>
sealed record Caller(string Name, Kind Kind, string Uri, Extent Range, Extent SelectionRange)
{
    public Caller(ISymbol symbol, Place place) : this(symbol.Name, symbol is IPropertySymbol ? Kind.Property : Kind.Method, place.Uri, place.Range, place.Range) { }
}

static class Calls
{
    public static List<Caller> Prepare(Query query, Target? target) => target?.Symbol is IMethodSymbol or IPropertySymbol
        ? [.. Navigation.Definitions(query, target).Take(1).Select(place => new Caller(target.Symbol, place))] : [];

    public static async Task<List<object>> Incoming(Query query, Target? target)
    {
        List<object> calls = [];
        foreach (var use in target is null ? [] : await Navigation.Uses(query, target.Symbol))
        {
            var (semantics, span) = ((await use.Document.GetSemanticModelAsync(query.Cancel))!, use.Location.SourceSpan);
            var node = semantics.SyntaxTree.GetRoot(query.Cancel).FindNode(span, findInsideTrivia: true);
            if (node.Ancestors().Any(above => above is CrefSyntax or InvocationExpressionSyntax { Expression: IdentifierNameSyntax { Identifier.Text: "nameof" } })) continue;
            var site = query.PlaceOf(use.Location);
            calls.Add(new { from = new Caller(semantics.GetEnclosingSymbol(span.Start, query.Cancel) ?? target!.Symbol, site), fromRanges = new[] { site.Range } });
        }
        return calls;
    }

    public static async Task<List<object>> Outgoing(Query query, Target? target)
    {
        List<(ISymbol Callee, Location Site)> sites = [];
        var symbol = (target?.Symbol as IMethodSymbol)?.PartialImplementationPart ?? target?.Symbol;
        foreach (var declaration in symbol?.DeclaringSyntaxReferences ?? [])
        {
            if (query.Solution.GetDocument(declaration.SyntaxTree) is not { } document) continue;
            var semantics = (await document.GetSemanticModelAsync(query.Cancel))!;
            foreach (var node in declaration.GetSyntax(query.Cancel).DescendantNodes().Where(node => node is ExpressionSyntax or ConstructorInitializerSyntax))
            {
                if (CalleeOf(semantics.GetOperation(node, query.Cancel)) is { } callee) sites.Add((Navigation.Original(callee), node.GetLocation()));
            }
        }
        return [.. sites.GroupBy(site => site.Callee, SymbolEqualityComparer.Default).SelectMany(calls => Navigation.Declarations(query, calls.Key!).Take(1)
            .Select(place => new { to = new Caller(calls.Key!, place), fromRanges = calls.Select(call => query.PlaceOf(call.Site).Range).ToList() }))];
    }

    static IMethodSymbol? CalleeOf(IOperation? operation) => operation switch
    {
        IInvocationOperation { TargetMethod.MethodKind: not MethodKind.DelegateInvoke } call => call.TargetMethod,
        IObjectCreationOperation creation => creation.Constructor,
        IMethodReferenceOperation reference => reference.Method,
        IBinaryOperation { OperatorMethod.DeclaringSyntaxReferences.Length: > 0 } binary => binary.OperatorMethod,
        _ => null,
    };
}
