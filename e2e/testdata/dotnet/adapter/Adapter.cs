using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

namespace Tiny;

// It names tests as xUnit does: the rows of a theory share a qualified name and differ in their display names.
[FileExtension(".dll"), DefaultExecutorUri(Id), ExtensionUri(Id)]
public class Adapter : ITestDiscoverer, ITestExecutor
{
    const string Id = "executor://tiny";

    record Row(TestCase Case, MethodInfo Method, object[] Values);

    static IEnumerable<Row> Rows(IEnumerable<string> sources) =>
        from source in sources
        from type in Assembly.LoadFrom(source).GetTypes()
        from method in type.GetMethods()
        where method.IsDefined(typeof(FactAttribute))
        from values in method.GetCustomAttributes<InlineDataAttribute>().Select(data => data.Values).DefaultIfEmpty([])
        let name = $"{type.FullName}.{method.Name}"
        let shown = values.Length == 0 ? name : $"{name}({string.Join(", ", values)})"
        select new Row(new TestCase(name, new Uri(Id), source) { DisplayName = shown, Id = IdOf(shown) }, method, values);

    static Guid IdOf(string name) => new(System.Security.Cryptography.MD5.HashData(System.Text.Encoding.UTF8.GetBytes(name)));

    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger logger, ITestCaseDiscoverySink sink)
    {
        foreach (var row in Rows(sources))
            sink.SendTestCase(row.Case);
    }

    public void RunTests(IEnumerable<TestCase>? tests, IRunContext? context, IFrameworkHandle? handle)
    {
        foreach (var row in Rows(tests!.Select(test => test.Source).Distinct()).Where(row => tests!.Any(test => test.Id == row.Case.Id)))
            Run(row, handle!);
    }

    public void RunTests(IEnumerable<string>? sources, IRunContext? context, IFrameworkHandle? handle)
    {
        var filter = context!.GetTestCaseFilter(["FullyQualifiedName", "TestCategory"], _ => null);
        foreach (var row in Rows(sources!).Where(row => filter?.MatchTestCase(row.Case, property => ValueOf(row, property)) ?? true))
            Run(row, handle!);
    }

    public void Cancel() { }

    static object? ValueOf(Row row, string property) => property switch
    {
        "FullyQualifiedName" => row.Case.FullyQualifiedName,
        "TestCategory" => row.Method.GetCustomAttribute<TestCategoryAttribute>()?.Name,
        _ => null,
    };

    static void Run(Row row, IFrameworkHandle handle)
    {
        var result = new TestResult(row.Case) { DisplayName = row.Case.DisplayName, Outcome = TestOutcome.Skipped };
        var output = new StringWriter();
        Console.SetOut(output);
        handle.RecordStart(row.Case);
        try
        {
            if (row.Method.GetCustomAttribute<FactAttribute>()!.Skip is null)
            {
                row.Method.Invoke(Activator.CreateInstance(row.Method.DeclaringType!), row.Values);
                result.Outcome = TestOutcome.Passed;
            }
        }
        catch (TargetInvocationException thrown) when (thrown.InnerException is { } cause)
        {
            result.Outcome = TestOutcome.Failed;
            result.ErrorMessage = cause is AssertException ? cause.Message : $"{cause.GetType()} : {cause.Message}";
            result.ErrorStackTrace = cause.StackTrace;
        }
        result.Messages.Add(new TestResultMessage(TestResultMessage.StandardOutCategory, output.ToString()));
        handle.RecordResult(result);
        handle.RecordEnd(row.Case, result.Outcome);
    }
}
