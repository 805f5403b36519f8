using System.Text.Json.Nodes;

namespace Vise;

/// <summary>Shows a type that has no source as a file of its signatures and summaries.</summary>
static class Stubs
{
    static readonly SymbolDisplayFormat Member = new(
        genericsOptions: Documentation.Declaration.GenericsOptions, memberOptions: Documentation.Declaration.MemberOptions, kindOptions: Documentation.Declaration.KindOptions,
        parameterOptions: Documentation.Declaration.ParameterOptions | SymbolDisplayParameterOptions.IncludeExtensionThis, miscellaneousOptions: Documentation.Declaration.MiscellaneousOptions,
        delegateStyle: SymbolDisplayDelegateStyle.NameAndSignature, extensionMethodStyle: SymbolDisplayExtensionMethodStyle.StaticMethod, propertyStyle: SymbolDisplayPropertyStyle.ShowReadWriteDescriptor);

    /// <summary>The documentation id of what each line of each stub declares.</summary>
    static readonly Dictionary<string, Dictionary<int, string?>> Ids = new(Paths.Comparer);

    public static Place? PlaceOf(Query query, ISymbol symbol)
    {
        if ((symbol as INamedTypeSymbol ?? symbol.ContainingType) is not { ContainingAssembly.Identity: var assembly } type) return null;
        List<string> lines = [$"// The signatures of {type} in {assembly.Name} {assembly.Version}, which has no source here."];
        var names = new Dictionary<ISymbol, Extent>(SymbolEqualityComparer.Default);
        void Write(ISymbol one, string before, string after)
        {
            if (Documentation.Summary(one) is not "" and var summary) lines.Add($"{new string(' ', before.Length - before.TrimStart().Length)}/// {summary}");
            var parts = one.ToDisplayParts(Member);
            var start = before.Length + parts.TakeWhile(part => !SymbolEqualityComparer.Default.Equals(part.Symbol, one)).Sum(part => part.ToString().Length);
            var line = before + parts.ToDisplayString();
            start = start < line.Length ? start : before.Length;
            names[one] = new(new(lines.Count, start), new(lines.Count, start + one.Name.Length));
            lines.Add(line + after);
        }

        if (!type.ContainingNamespace.IsGlobalNamespace) lines.Add($"namespace {type.ContainingNamespace};");
        var bases = type.TypeKind is TypeKind.Enum or TypeKind.Delegate ? [] : type.Interfaces.Prepend(type.BaseType).OfType<INamedTypeSymbol>()
            .Where(one => one.SpecialType is not (SpecialType.System_Object or SpecialType.System_ValueType)).Select(one => one.ToDisplayString(SymbolDisplayFormat.MinimallyQualifiedFormat)).ToList();
        Write(type, type.IsStatic ? "public static " : "public ", type.TypeKind == TypeKind.Delegate ? ";" : bases.Count > 0 ? " : " + string.Join(", ", bases) : "");
        if (type.TypeKind != TypeKind.Delegate)
        {
            lines.Add("{");
            foreach (var member in type.GetMembers().Where(member => IsShown(member) && (type.TypeKind != TypeKind.Enum || member is IFieldSymbol)))
            {
                Write(member, "    ", type.TypeKind == TypeKind.Enum ? "," : member is IPropertySymbol ? "" : ";");
            }
            lines.Add("}");
        }
        var path = query.Publish($"{assembly.Name}-{assembly.Version}", type.GetDocumentationCommentId()![2..].Replace('`', '-') + ".cs", string.Join('\n', lines) + "\n");
        Ids[path] = names.ToDictionary(name => name.Value.Start.Line, name => name.Key.GetDocumentationCommentId());
        return new(Paths.ToUri(path), names.GetValueOrDefault(symbol, names[type]));
    }

    static bool IsShown(ISymbol member) => member.DeclaredAccessibility is Accessibility.Public or Accessibility.Protected or Accessibility.ProtectedOrInternal &&
        member is not (INamedTypeSymbol or IMethodSymbol { AssociatedSymbol: not null });

    /// <summary>Gives what a line of a stub declares.</summary>
    public static async Task<Target?> TargetAt(Query query, string path, JsonNode position)
    {
        if (Ids.GetValueOrDefault(path)?.GetValueOrDefault((int)position["line"]!) is not { } id) return null;
        foreach (var project in query.Solution.Projects.Where(project => project.HasDocuments))
        {
            var compilation = (await project.GetCompilationAsync(query.Cancel))!;
            if (DocumentationCommentId.GetFirstSymbolForDeclarationId(id, compilation) is { } symbol) return new(symbol, project.Documents.First());
        }
        return null;
    }
}
