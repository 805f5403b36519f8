using System.Runtime.Loader;

namespace Vise;

/// <summary>The folders that Vise names on the command line.</summary>
/// <param name="Dotnet">The dotnet executable.</param>
/// <param name="Roslyn">Where the SDK keeps the Roslyn libraries.</param>
/// <param name="Framework">The reference assemblies of the SDK's own version of .NET.</param>
/// <param name="Scratch">The only place that the server writes to.</param>
sealed record Setup(string Dotnet, string Roslyn, string Framework, string Scratch);

static class Program
{
    // No type of Roslyn may be named here, since none can be loaded before the handler is set.
    static Task Main(string[] args)
    {
        var setup = new Setup(args[0], args[1], args[2], args[3]);
        AssemblyLoadContext.Default.Resolving += (context, name) =>
        {
            var path = Path.Combine(setup.Roslyn, name.Name + ".dll");
            return File.Exists(path) ? context.LoadFromAssemblyPath(path) : null;
        };
        var wire = new Wire(Console.OpenStandardInput(), Console.OpenStandardOutput());
        Console.SetOut(Console.Error); // a source generator may print
        return new Server(setup, wire).Run();
    }
}
