using System.Text.RegularExpressions;

namespace Vise;

/// <summary>The protocol's SymbolKind.</summary>
enum Kind { Class = 5, Method = 6, Property = 7, Field = 8, Constructor = 9, Enum = 10, Interface = 11, Function = 12, Constant = 14, EnumMember = 22, Struct = 23, Event = 24, Operator = 25, Type = 26 }

/// <summary>The protocol's DocumentSymbol.</summary>
sealed record Entry(string Name, Kind Kind, Extent Range, Extent SelectionRange, List<Entry> Children);

/// <summary>Lists a file's declarations from its text alone, with no namespaces. It waits for no project.</summary>
static class Outline
{
    static readonly CSharpParseOptions Options = new(LanguageVersion.Preview);

    public static List<Entry> Of(SourceText text)
    {
        // With every name defined and then with none, both sides of nearly every #if are seen.
        var names = Regex.Matches(text.ToString(), @"(?m)^\s*#\s*(?:el)?if\b(.*)").SelectMany(line => Regex.Matches(line.Groups[1].Value, @"[A-Za-z_]\w*")).Select(name => name.Value).ToList();
        List<Entry> With(IEnumerable<string> defined) => Members(text, CSharpSyntaxTree.ParseText(text, Options.WithPreprocessorSymbols(defined)).GetRoot());
        return names.Count == 0 ? With([]) : Merge(With(names).Concat(With([])));
    }

    static List<Entry> Merge(IEnumerable<Entry> entries) =>
        [.. entries.GroupBy(entry => entry.SelectionRange).Select(same => same.First() with { Children = Merge(same.SelectMany(entry => entry.Children)) })];

    static List<Entry> Members(SourceText text, SyntaxNode parent) => [.. parent.ChildNodes().SelectMany(node => Declared(text, node))];

    static IEnumerable<Entry> Declared(SourceText text, SyntaxNode node)
    {
        if (node is BaseFieldDeclarationSyntax field)
        {
            var kind = field is EventFieldDeclarationSyntax ? Kind.Event : field.Modifiers.Any(SyntaxKind.ConstKeyword) ? Kind.Constant : Kind.Field;
            return field.Declaration.Variables.Where(one => !one.Identifier.IsMissing)
                .Select(one => new Entry(one.Identifier.ValueText, kind, text.RangeOf(field.Span), text.RangeOf(one.Identifier.Span), []));
        }
        if (NameOf(node) is ({ ValueText.Length: > 0 } name, var named))
        {
            var prefix = node is DestructorDeclarationSyntax ? "~" : "";
            return [new(prefix + name.ValueText, named, text.RangeOf(node.Span), text.RangeOf(name.Span), Members(text, node))];
        }
        // Only statements can hold a local function, and an expression can be nested beyond any stack.
        return node is ExpressionSyntax ? [] : Members(text, node);
    }

    static (SyntaxToken, Kind)? NameOf(SyntaxNode node) => node switch
    {
        InterfaceDeclarationSyntax type => (type.Identifier, Kind.Interface),
        EnumDeclarationSyntax type => (type.Identifier, Kind.Enum),
        TypeDeclarationSyntax type => (type.Identifier, type.Kind() is SyntaxKind.StructDeclaration or SyntaxKind.RecordStructDeclaration ? Kind.Struct : Kind.Class),
        DelegateDeclarationSyntax type => (type.Identifier, Kind.Type),
        EnumMemberDeclarationSyntax member => (member.Identifier, Kind.EnumMember),
        MethodDeclarationSyntax member => (member.Identifier, Kind.Method),
        ConstructorDeclarationSyntax member => (member.Identifier, Kind.Constructor),
        DestructorDeclarationSyntax member => (member.Identifier, Kind.Method),
        OperatorDeclarationSyntax member => (member.OperatorKeyword, Kind.Operator),
        ConversionOperatorDeclarationSyntax member => (member.OperatorKeyword, Kind.Operator),
        PropertyDeclarationSyntax member => (member.Identifier, Kind.Property),
        IndexerDeclarationSyntax member => (member.ThisKeyword, Kind.Property),
        EventDeclarationSyntax member => (member.Identifier, Kind.Event),
        ParameterSyntax { Parent.Parent: RecordDeclarationSyntax } member => (member.Identifier, Kind.Property),
        LocalFunctionStatementSyntax function => (function.Identifier, Kind.Function),
        _ => null,
    };
}
