using System.Text.RegularExpressions;
using System.Xml;
using System.Xml.Linq;

namespace Vise;

static class Documentation
{
    /// <summary>Writes a symbol much as it would be declared.</summary>
    public static readonly SymbolDisplayFormat Declaration = SymbolDisplayFormat.MinimallyQualifiedFormat
        .WithMemberOptions(SymbolDisplayMemberOptions.IncludeAccessibility | SymbolDisplayMemberOptions.IncludeModifiers | SymbolDisplayMemberOptions.IncludeType |
            SymbolDisplayMemberOptions.IncludeParameters | SymbolDisplayMemberOptions.IncludeConstantValue | SymbolDisplayMemberOptions.IncludeRef)
        .AddGenericsOptions(SymbolDisplayGenericsOptions.IncludeTypeConstraints | SymbolDisplayGenericsOptions.IncludeVariance)
        .AddKindOptions(SymbolDisplayKindOptions.IncludeTypeKeyword | SymbolDisplayKindOptions.IncludeNamespaceKeyword);

    public static object? Hover(Target? target)
    {
        if (target is not { Symbol: var symbol }) return null;
        var heading = symbol.ToDisplayString(Declaration.AddMemberOptions(SymbolDisplayMemberOptions.IncludeContainingType));
        var home = symbol is ILocalSymbol or IParameterSymbol || symbol.ContainingNamespace is not { IsGlobalNamespace: false } space ? "" : $"\nin {space} ({symbol.ContainingAssembly?.Name})";
        var sections = Of(symbol).Select(section => (Label(section) + Words(section)).Trim());
        return new { contents = new { kind = "plaintext", value = $"{heading}{home}\n\n{string.Join('\n', sections)}".Trim() } };
    }

    public static string Summary(ISymbol symbol) => string.Join(' ', Of(symbol).Where(section => section.Name == "summary").Select(Words));

    /// <summary>Gives the sections of a symbol's doc comment, or of that of the member which it overrides or implements.</summary>
    static List<XElement> Of(ISymbol symbol)
    {
        List<XElement> sections;
        try
        {
            var all = XElement.Parse($"<all>{Navigation.Original(symbol).GetDocumentationCommentXml()}</all>", LoadOptions.PreserveWhitespace);
            sections = [.. (all.Element("member") ?? all.Element("doc") ?? all).Elements().Where(section => section.Name != "inheritdoc")];
        }
        catch (XmlException)
        {
            return [];
        }
        return sections.Count == 0 && Ancestor(symbol) is { } ancestor ? Of(ancestor) : sections;
    }

    static ISymbol? Ancestor(ISymbol symbol) => (symbol as IMethodSymbol)?.OverriddenMethod ?? (symbol as IPropertySymbol)?.OverriddenProperty ??
        symbol.ContainingType?.AllInterfaces.SelectMany(type => type.GetMembers(symbol.Name))
            .FirstOrDefault(member => SymbolEqualityComparer.Default.Equals(symbol.ContainingType.FindImplementationForInterfaceMember(member), symbol));

    static string Label(XElement section) => section.Name.LocalName switch
    {
        "summary" or "remarks" => "",
        "param" or "typeparam" => Subject(section) + ": ",
        "exception" => $"throws {Subject(section)}: ",
        var other => other + ": ",
    };

    static string Words(XElement section) => Regex.Replace(string.Concat(section.DescendantNodes().Select(node => node switch
    {
        XText text => text.Value,
        XElement { IsEmpty: true } link => Subject(link),
        XElement { Name.LocalName: "para" or "item" } => " ",
        _ => "",
    })), @"\s+", " ").Trim();

    // A cref is written as "M:System.String.Join``1(System.String)".
    static string Subject(XElement link) => Regex.Replace(link.Attributes().FirstOrDefault()?.Value ?? " ", @"^.:|`+\d+|\(.*", "");
}
