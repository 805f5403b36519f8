using System.Diagnostics;
using System.Text.RegularExpressions;
using System.Xml.Linq;

namespace Vise;

/// <summary>Something that keeps a project from being known in full, and the line that it is shown on.</summary>
sealed record Fault(string File, int Line, string Message);

/// <summary>
/// Asks the user's MSBuild how it would run the compiler, by a design-time build as Visual Studio
/// does. It compiles nothing, restores nothing, and writes only to the scratch folder.
/// </summary>
sealed class MSBuild(Setup setup, string root)
{
    static readonly Regex Error = new(@"^\s*(?<file>.*?)(\((?<line>\d+)[\d,]*\))?\s*: error (?<message>.*?)( \[(?<project>.*?proj)(::.*)?\])?$");

    /// <summary>Gives what Describe.targets wrote for each framework of each project, and the errors by project.</summary>
    public async Task<(List<ILookup<string, string>> Records, ILookup<string, Fault> Faults)> Describe(IReadOnlyDictionary<string, string> solutionFolders)
    {
        var records = Directory.CreateDirectory(Path.Combine(setup.Scratch, $"load-{Environment.ProcessId}")).FullName;
        try
        {
            var (printed, failed) = await Run(Traversal(records, solutionFolders));
            var faults = printed.Split('\n').Select(line => Error.Match(line.TrimEnd())).Where(match => match.Success).Select(Parse).Distinct().ToList();
            if (failed && !faults.Any(fault => solutionFolders.ContainsKey(fault.Project)))
            {
                // MSBuild itself did not start, as when global.json asks for an SDK that is not installed.
                var reason = string.Join(" ", printed.Split('\n', StringSplitOptions.TrimEntries | StringSplitOptions.RemoveEmptyEntries).SkipWhile(line => !line.Contains("SDK was not found") && printed.Contains("SDK was not found")).Take(3));
                faults.AddRange(solutionFolders.Keys.Select(project => (project, new Fault(project, 0, reason))));
            }
            return (Directory.GetFiles(records, "*.txt").Order().Select(Read).ToList(), faults.ToLookup(fault => fault.Project, fault => fault.Fault, Paths.Comparer));
        }
        finally
        {
            Directory.Delete(records, recursive: true);
        }
    }

    static (string Project, Fault Fault) Parse(Match error)
    {
        var file = error.Groups["file"].Value;
        var project = error.Groups["project"].Success ? error.Groups["project"].Value : file;
        var line = Paths.Comparer.Equals(file, project) && error.Groups["line"].Success ? int.Parse(error.Groups["line"].Value) - 1 : 0;
        return (project, new Fault(project, Math.Max(line, 0), error.Groups["message"].Value.TrimStart(':', ' ')));
    }

    static ILookup<string, string> Read(string record) =>
        File.ReadAllLines(record).Select(line => line.Split('=', 2)).Where(pair => pair is [_, not ""]).ToLookup(pair => pair[0], pair => pair[1]);

    /// <summary>Writes one project that describes all the others, so that MSBuild starts once.</summary>
    string Traversal(string records, IReadOnlyDictionary<string, string> solutionFolders)
    {
        var targets = Escape(Path.Combine(AppContext.BaseDirectory, "Describe.targets"));
        string[] properties =
        [
            "DesignTimeBuild=true", "BuildingInsideVisualStudio=true", "BuildProjectReferences=false", "BuildingProject=false",
            "SkipCompilerExecution=true", "ProvideCommandLineArgs=true", "ContinueOnError=ErrorAndContinue", "EnableWindowsTargeting=true",
            "NonExistentFile=__NonExistentSubDir__/__NonExistentFile__", // keeps CoreCompile from being up to date
            $"CustomBeforeMicrosoftCommonTargets={targets}", $"CustomBeforeMicrosoftCommonCrossTargetingTargets={targets}",
            $"ViseScratch={Escape(setup.Scratch)}", $"ViseRecords={Escape(records)}",
        ];
        var path = Path.Combine(records, "all.proj");
        new XElement("Project",
            new XElement("ItemGroup", solutionFolders.Select(project => new XElement("Described", new XAttribute("Include", Escape(project.Key)),
                new XAttribute("AdditionalProperties", $"SolutionDir={Escape(project.Value + Path.DirectorySeparatorChar)}")))),
            new XElement("Target", new XAttribute("Name", "All"),
                new XElement("MSBuild", new XAttribute("Projects", "@(Described)"), new XAttribute("Targets", "ViseDescribe"), new XAttribute("BuildInParallel", true),
                    new XAttribute("Properties", string.Join(';', properties))))).Save(path);
        return path;
    }

    static string Escape(string value) => string.Concat(value.Select(c => "%*?@$();'".Contains(c) ? $"%{(int)c:X2}" : c.ToString()));

    async Task<(string Printed, bool Failed)> Run(string traversal)
    {
        // Starting more nodes costs more than it saves on a few projects.
        var nodes = Math.Clamp(XElement.Load(traversal).Descendants("Described").Count() / 8, 1, Environment.ProcessorCount);
        var start = new ProcessStartInfo(setup.Dotnet, ["msbuild", traversal, "-nologo", "-noAutoResponse", "-nodeReuse:false", $"-maxCpuCount:{nodes}", "-verbosity:quiet", "-consoleLoggerParameters:ErrorsOnly;NoSummary;DisableConsoleColor"])
        {
            WorkingDirectory = root, // where global.json is looked for
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            StandardOutputEncoding = Encoding.UTF8,
            Environment = { ["DOTNET_CLI_UI_LANGUAGE"] = "en", ["DOTNET_NOLOGO"] = "1", ["DOTNET_CLI_TELEMETRY_OPTOUT"] = "1", ["DOTNET_GENERATE_ASPNET_CERTIFICATE"] = "false", ["MSBUILDTERMINALLOGGER"] = "off" },
        };
        using var process = Process.Start(start)!;
        process.StandardInput.Close();
        var printed = await Task.WhenAll(process.StandardError.ReadToEndAsync(), process.StandardOutput.ReadToEndAsync());
        await process.WaitForExitAsync();
        return (string.Join('\n', printed), process.ExitCode != 0);
    }
}
