using System.Runtime.CompilerServices;
using System.Text.Json.Nodes;

namespace Vise;

/// <summary>The text of files: the client's where it has opened one, and else the disk's.</summary>
sealed class Texts
{
    static readonly Encoding Utf8 = Encoding.GetEncoding("utf-8", EncoderFallback.ReplacementFallback, new ByteByByte());

    readonly Dictionary<string, (Stamp Stamp, SourceText? Text)> disk = new(Paths.Comparer);
    readonly Dictionary<string, SourceText> overlays = new(Paths.Comparer);
    readonly HashSet<string> imagined = new(Paths.Comparer);
    HashSet<string> changed = new(Paths.Comparer);

    /// <summary>Gives a file's text, or null if it cannot be read.</summary>
    public SourceText? Of(string path) => overlays.GetValueOrDefault(path) ?? OnDisk(path);

    /// <summary>Gives a file's text as Of does, after a look at the disk.</summary>
    public SourceText? Current(string path)
    {
        if (disk.TryGetValue(path, out var known) && known.Stamp != Stamp.Of(path)) Touch(path);
        return Of(path);
    }

    /// <summary>Whether a file was last known only from the client, which opened it though it did not exist.</summary>
    public bool WasImagined(string path) => imagined.Contains(path);

    public void Overlay(string path, string? text)
    {
        if (text is not null && !File.Exists(path)) imagined.Add(path);
        text = text?.TrimStart('\uFEFF');
        // The client sends U+FFFD for each byte that is not UTF-8.
        var saved = text is not null && OnDisk(path)?.ToString() is { } known && known.Length == text.Length
            && known.Zip(text).All(pair => pair.First == pair.Second || pair.Second == '\uFFFD');
        if (text is not null && !saved) overlays[path] = SourceText.From(text, Encoding.UTF8);
        else if (!overlays.Remove(path)) return;
        changed.Add(path);
    }

    public void Touch(string path)
    {
        disk.Remove(path);
        imagined.Remove(path);
        changed.Add(path);
    }

    /// <summary>Finds the changes that the client does not report: those to ignored files, and outside its folder.</summary>
    public void Look()
    {
        foreach (var path in disk.Where(known => Stamp.Of(known.Key) != known.Value.Stamp).Select(known => known.Key).ToList()) Touch(path);
    }

    public HashSet<string> TakeChanged()
    {
        (var taken, changed) = (changed, new(Paths.Comparer));
        return taken;
    }

    SourceText? OnDisk(string path)
    {
        if (!disk.TryGetValue(path, out var known)) disk[path] = known = (Stamp.Of(path), Read(path));
        return known.Text;
    }

    static SourceText? Read(string path)
    {
        try
        {
            // A pipe has no length, and reading one would never end.
            return SourceText.From(new FileInfo(path).Length == 0 ? "" : File.ReadAllText(path, Utf8), Encoding.UTF8);
        }
        catch (Exception e) when (e is IOException or UnauthorizedAccessException)
        {
            return null;
        }
    }

    /// <summary>Reads each byte that is not UTF-8 as one Latin-1 character, which is how the client counts columns.</summary>
    sealed class ByteByByte : DecoderFallback
    {
        public override int MaxCharCount => 4;

        public override DecoderFallbackBuffer CreateFallbackBuffer() => new Buffer();

        sealed class Buffer : DecoderFallbackBuffer
        {
            byte[] bytes = [];
            int next;

            public override int Remaining => bytes.Length - next;

            public override bool Fallback(byte[] unknown, int index)
            {
                (bytes, next) = (unknown, 0);
                return true;
            }

            public override char GetNextChar() => Remaining > 0 ? (char)bytes[next++] : '\0';

            public override bool MovePrevious() => next > 0 && --next >= 0;
        }
    }
}

readonly record struct Position(int Line, int Character);

readonly record struct Extent(Position Start, Position End);

/// <summary>The protocol's Location.</summary>
sealed record Place(string Uri, Extent Range);

/// <summary>Converts positions. Roslyn's own lines also end at U+2028 and the like, and the client's do not.</summary>
static class Lines
{
    static readonly ConditionalWeakTable<SourceText, List<int>> Known = new();

    public static Extent RangeOf(this SourceText text, TextSpan span) => new(text.PositionOf(span.Start), text.PositionOf(span.End));

    public static Extent RangeOf(LinePositionSpan span) => new(new(span.Start.Line, span.Start.Character), new(span.End.Line, span.End.Character));

    public static TextSpan SpanOf(this SourceText text, JsonNode range) => TextSpan.FromBounds(text.OffsetOf(range["start"]!), text.OffsetOf(range["end"]!));

    public static int OffsetOf(this SourceText text, JsonNode position)
    {
        var (starts, line) = (Starts(text), (int)position["line"]!);
        return line >= starts.Count ? text.Length : Math.Min(starts[line] + (int)position["character"]!, text.Length);
    }

    static Position PositionOf(this SourceText text, int offset)
    {
        var starts = Starts(text);
        var found = starts.BinarySearch(offset);
        var line = found >= 0 ? found : ~found - 1;
        return new(line, offset - starts[line]);
    }

    static List<int> Starts(SourceText text) => Known.GetValue(text, static text =>
    {
        var all = text.ToString();
        var end = all.Contains('\n') ? '\n' : '\r';
        List<int> starts = [0];
        for (var at = all.IndexOf(end); at >= 0; at = all.IndexOf(end, at + 1)) starts.Add(at + 1);
        return starts;
    });
}
