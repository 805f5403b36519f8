using System.Reflection;
using System.Runtime.Loader;
using Microsoft.CodeAnalysis.Diagnostics;

namespace Vise;

/// <summary>Assemblies, each read once for all projects and again when it changes. No file stays open, so a build can replace it.</summary>
sealed class Libraries
{
    readonly Dictionary<(string Path, MetadataReferenceProperties Properties), (Stamp Stamp, MetadataReference Reference)> assemblies = [];
    readonly Dictionary<string, (Stamp Stamp, AnalyzerReference Reference)> analyzers = new(Paths.Comparer);
    readonly Dictionary<string, Folder> folders = new(Paths.Comparer);

    public MetadataReference Assembly(string path, MetadataReferenceProperties properties)
    {
        if (assemblies.TryGetValue((path, properties), out var known) && known.Stamp == Stamp.Of(path)) return known.Reference;
        var docs = Path.ChangeExtension(path, ".xml");
        known = (Stamp.Of(path), MetadataReference.CreateFromFile(path, properties, File.Exists(docs) ? XmlDocumentationProvider.CreateFromFile(docs) : null));
        return (assemblies[(path, properties)] = known).Reference;
    }

    /// <summary>Gives an assembly whose source generators are to run.</summary>
    public AnalyzerReference Analyzer(string path)
    {
        var seen = analyzers.TryGetValue(path, out var known);
        if (seen && known.Stamp == Stamp.Of(path)) return known.Reference;
        var folder = Paths.Folder(path);
        if (seen || !folders.ContainsKey(folder)) folders[folder] = new Folder(folder);
        return (analyzers[path] = (Stamp.Of(path), new AnalyzerFileReference(path, folders[folder]))).Reference;
    }

    /// <summary>Loads the analyzers of one folder apart from all others, which may need other versions of the same library.</summary>
    sealed class Folder(string folder) : AssemblyLoadContext, IAnalyzerAssemblyLoader
    {
        readonly Dictionary<string, Assembly> loaded = new(Paths.Comparer);

        public void AddDependencyLocation(string path) { }

        public Assembly LoadFromPath(string path)
        {
            lock (loaded)
            {
                return loaded.GetValueOrDefault(path) ?? (loaded[path] = LoadFromStream(new MemoryStream(File.ReadAllBytes(path))));
            }
        }

        // Types that pass between a generator and the compiler must be the compiler's.
        protected override Assembly? Load(AssemblyName name)
        {
            var path = Path.Combine(folder, name.Name + ".dll");
            return File.Exists(path) && !Default.Assemblies.Any(shared => shared.GetName().Name == name.Name) ? LoadFromPath(path) : null;
        }
    }
}
