using System.IO.Enumeration;
using System.Security.Cryptography;

namespace Vise;

/// <summary>Enough of a file's state to tell that it has changed. A missing file has the default.</summary>
readonly record struct Stamp(DateTime Written, long Length)
{
    public static Stamp Of(string path) => new FileInfo(path) is { Exists: true } file ? new(file.LastWriteTimeUtc, file.Length) : default;
}

static class Paths
{
    public static readonly StringComparer Comparer = OperatingSystem.IsLinux() ? StringComparer.Ordinal : StringComparer.OrdinalIgnoreCase;

    // System.Uri takes a % or a # in a file's name for part of the syntax.
    public static string FromUri(string uri)
    {
        var path = Uri.UnescapeDataString(uri["file://".Length..]);
        return Path.GetFullPath(!OperatingSystem.IsWindows() ? path : path.StartsWith('/') ? path[1..] : "//" + path);
    }

    public static string ToUri(string path) =>
        "file:///" + string.Join('/', path.TrimStart('/').Split(Path.DirectorySeparatorChar).Select(Uri.EscapeDataString));

    /// <summary>Resolves a path as project files write it, with either slash.</summary>
    public static string Resolve(string folder, string path) => Path.GetFullPath(path.Replace('\\', '/'), folder);

    public static string Folder(string path) => Path.GetDirectoryName(path)!;

    public static IEnumerable<string> Above(string path)
    {
        for (var folder = Path.GetDirectoryName(path); folder is not null; folder = Path.GetDirectoryName(folder)) yield return folder;
    }

    public static bool Within(string folder, string path) => Above(path).Contains(folder, Comparer);

    public static bool Is(string path, params string[] extensions) => extensions.Contains(Path.GetExtension(path), StringComparer.OrdinalIgnoreCase);

    /// <summary>A short name that stands for some text in a path.</summary>
    public static string Key(string text) => Convert.ToHexString(SHA256.HashData(Encoding.UTF8.GetBytes(text)), 0, 6).ToLowerInvariant();

    /// <summary>Whether a folder holds no sources of the user's own: it is hidden, or has packages or what a project builds.</summary>
    public static bool IsSkipped(string folder) => Path.GetFileName(folder) switch
    {
        ['.', ..] or "node_modules" => true,
        "bin" or "obj" => Directory.Exists(Folder(folder)) && Directory.EnumerateFiles(Folder(folder), "*.*proj").Any(),
        _ => false,
    };

    /// <summary>Lists the files below a folder that have one of some extensions.</summary>
    public static IEnumerable<string> Find(string root, params string[] extensions) =>
        new FileSystemEnumerable<string>(root, (ref FileSystemEntry entry) => entry.ToFullPath(), new() { RecurseSubdirectories = true, AttributesToSkip = 0 })
        {
            ShouldIncludePredicate = (ref FileSystemEntry entry) => !entry.IsDirectory && Is(entry.FileName.ToString(), extensions),
            ShouldRecursePredicate = (ref FileSystemEntry entry) => !entry.Attributes.HasFlag(FileAttributes.ReparsePoint) && !IsSkipped(entry.ToFullPath()),
        };

    /// <summary>Gives a file this text, unless it has it. A reader never sees half of it.</summary>
    public static void Publish(string path, string text)
    {
        if (File.Exists(path) && File.ReadAllText(path) == text) return;
        Directory.CreateDirectory(Folder(path));
        var draft = $"{path}.{Environment.ProcessId}";
        File.WriteAllText(draft, text);
        File.Move(draft, path, overwrite: true);
    }
}
