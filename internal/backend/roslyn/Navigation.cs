using Microsoft.CodeAnalysis.FindSymbols;

namespace Vise;

static class Navigation
{
    public static List<Place> Definitions(Query query, Target? target) => target is null ? [] : Declarations(query, target.Symbol);

    public static List<Place> Types(Query query, Target? target)
    {
        var type = target?.Symbol switch
        {
            ILocalSymbol local => local.Type,
            IParameterSymbol parameter => parameter.Type,
            IFieldSymbol field => field.Type,
            IPropertySymbol property => property.Type,
            IEventSymbol @event => @event.Type,
            IMethodSymbol method => method.MethodKind == MethodKind.Constructor ? method.ContainingType : method.ReturnType,
            var other => other as ITypeSymbol,
        };
        while (type is IArrayTypeSymbol array) type = array.ElementType;
        if (type is INamedTypeSymbol { OriginalDefinition.SpecialType: SpecialType.System_Nullable_T } nullable) type = nullable.TypeArguments[0];
        return type is null or IErrorTypeSymbol ? [] : Declarations(query, type);
    }

    /// <summary>Gives where a symbol is declared: in source, or else in a stub of its type.</summary>
    public static List<Place> Declarations(Query query, ISymbol symbol)
    {
        symbol = Original(symbol);
        var locations = symbol.Locations.Concat((symbol as IMethodSymbol)?.PartialImplementationPart?.Locations ?? []).Where(location => location.IsInSource).ToList();
        return locations.Count > 0 ? [.. locations.Select(query.PlaceOf).Distinct()] : Stubs.PlaceOf(query, symbol) is { } stub ? [stub] : [];
    }

    public static ISymbol Original(ISymbol symbol) => ((symbol as IMethodSymbol)?.ReducedFrom ?? symbol).OriginalDefinition;

    public static async Task<List<Place>> Implementations(Query query, Target? target)
    {
        if (target is null) return [];
        var (symbol, solution, cancel) = (Original(target.Symbol), query.Solution, query.Cancel);
        query.NoteBlindSpots(symbol);
        List<ISymbol> found = symbol switch
        {
            INamedTypeSymbol { TypeKind: TypeKind.Interface } type =>
                [.. await SymbolFinder.FindImplementationsAsync(type, solution, cancellationToken: cancel), .. await SymbolFinder.FindDerivedInterfacesAsync(type, solution, cancellationToken: cancel)],
            INamedTypeSymbol type => [.. await SymbolFinder.FindDerivedClassesAsync(type, solution, cancellationToken: cancel)],
            { ContainingType.TypeKind: TypeKind.Interface } => [.. await SymbolFinder.FindImplementationsAsync(symbol, solution, cancellationToken: cancel)],
            _ => [symbol],
        };
        foreach (var member in found.Where(one => one is not ITypeSymbol && one.Locations.Any(location => location.IsInSource) || one == symbol).ToList())
        {
            found.AddRange(await SymbolFinder.FindOverridesAsync(member, solution, cancellationToken: cancel));
        }
        return [.. found.Where(one => one != symbol).SelectMany(one => one.Locations).Where(location => location.IsInSource).Select(query.PlaceOf).Distinct()];
    }

    public static async Task<List<Place>> References(Query query, Target? target, bool withDeclaration) => target is null ? [] :
        [.. (await Uses(query, target.Symbol)).Select(use => query.PlaceOf(use.Location)).Concat(withDeclaration ? Definitions(query, target) : []).Distinct()];

    /// <summary>Gives the uses of a symbol, and of the members that it implements or that override it.</summary>
    public static async Task<List<ReferenceLocation>> Uses(Query query, ISymbol symbol)
    {
        query.NoteBlindSpots(symbol);
        return [.. (await SymbolFinder.FindReferencesAsync(symbol, query.Solution, query.Cancel)).SelectMany(found => found.Locations).Where(use => use.Location.IsInSource)];
    }
}
