using System.Collections.Concurrent;
using System.Text.Json.Nodes;
using System.Threading.Channels;

namespace Vise;

/// <summary>
/// Handles one message at a time, in order, so no state needs a lock. A request waits until the
/// projects are loaded and up to date with the disk: there are no early answers.
/// </summary>
sealed class Server(Setup setup, Wire wire)
{
    const int MethodNotFound = -32601, Cancelled = -32800, Failed = -32803;

    static readonly object Capabilities = new
    {
        textDocumentSync = new { openClose = true, change = 1 },
        documentSymbolProvider = true,
        definitionProvider = true,
        typeDefinitionProvider = true,
        implementationProvider = true,
        referencesProvider = true,
        hoverProvider = true,
        callHierarchyProvider = true,
        renameProvider = true,
        documentFormattingProvider = true,
        documentRangeFormattingProvider = true,
        codeActionProvider = new { codeActionKinds = new[] { Fixes.QuickFix, Fixes.OrganizeImports } },
        diagnosticProvider = new { interFileDependencies = true, workspaceDiagnostics = true },
    };

    readonly ConcurrentDictionary<string, CancellationTokenSource> pending = new();
    Codebase? codebase;

    Codebase Code => codebase ?? throw new Refusal("initialize must come first");

    public async Task Run()
    {
        var queue = Channel.CreateUnbounded<JsonNode>();
        new Thread(() => Listen(queue.Writer)) { IsBackground = true }.Start();
        await foreach (var message in queue.Reader.ReadAllAsync())
        {
            var (method, args) = ((string)message["method"]!, message["params"] ?? new JsonObject());
            if (message["id"] is { } id) await Respond(id, method, args);
            else Notice(method, args);
        }
    }

    void Listen(ChannelWriter<JsonNode> queue)
    {
        while (wire.Read() is { } message && (string?)message["method"] is var method and not "exit")
        {
            if (method == "$/cancelRequest")
            {
                pending.GetValueOrDefault(message["params"]!["id"]!.ToJsonString())?.Cancel();
            }
            else if (method is not null)
            {
                if (message["id"] is { } id) pending[id.ToJsonString()] = new();
                queue.TryWrite(message);
            }
        }
        Environment.Exit(0);
    }

    async Task Respond(JsonNode id, string method, JsonNode args)
    {
        try
        {
            wire.Reply(id, await Answer(method, args, pending[id.ToJsonString()].Token));
        }
        catch (Exception e)
        {
            if (e is not (Refusal or OperationCanceledException or MissingMethodException)) Console.Error.WriteLine(e);
            wire.Fail(id, e switch { OperationCanceledException => Cancelled, MissingMethodException => MethodNotFound, _ => Failed }, e.Message);
        }
        pending.TryRemove(id.ToJsonString(), out _);
    }

    void Notice(string method, JsonNode args)
    {
        switch (method)
        {
            case "textDocument/didOpen":
                Code.Texts.Overlay(FileOf(args), (string)args["textDocument"]!["text"]!);
                break;
            case "textDocument/didChange":
                Code.Texts.Overlay(FileOf(args), (string)args["contentChanges"]!.AsArray()[^1]!["text"]!);
                break;
            case "textDocument/didClose":
                Code.Texts.Overlay(FileOf(args), null);
                break;
            case "workspace/didChangeWatchedFiles":
                foreach (var change in args["changes"]!.AsArray()) Code.Texts.Touch(Paths.FromUri((string)change!["uri"]!));
                break;
        }
    }

    async Task<object?> Answer(string method, JsonNode args, CancellationToken cancel)
    {
        switch (method)
        {
            case "initialize":
                codebase = new Codebase(setup, Paths.FromUri((string)args["rootUri"]!));
                return new { capabilities = Capabilities, serverInfo = new { name = "vise-roslyn" } };
            case "shutdown":
                return null;
            case "textDocument/documentSymbol":
                return Outline.Of(Code.Texts.Current(FileOf(args)) ?? throw new Refusal("the file cannot be read"));
        }
        if (method.StartsWith("$/")) throw new MissingMethodException($"{method} is not supported");
        var query = await Code.Query(cancel);
        Task<Target?> At() => query.TargetAt(FileOf(args), args["position"]!);
        Task<Target?> Item() => query.TargetAt(Paths.FromUri((string)args["item"]!["uri"]!), args["item"]!["selectionRange"]!["start"]!);
        object? answer = method switch
        {
            "textDocument/definition" => Navigation.Definitions(query, await At()),
            "textDocument/typeDefinition" => Navigation.Types(query, await At()),
            "textDocument/implementation" => await Navigation.Implementations(query, await At()),
            "textDocument/references" => await Navigation.References(query, await At(), (bool?)args["context"]?["includeDeclaration"] == true),
            "textDocument/hover" => Documentation.Hover(await At()),
            "textDocument/prepareCallHierarchy" => Calls.Prepare(query, await At()),
            "callHierarchy/incomingCalls" => await Calls.Incoming(query, await Item()),
            "callHierarchy/outgoingCalls" => await Calls.Outgoing(query, await Item()),
            "textDocument/diagnostic" => await Problems.OfFile(query, FileOf(args)),
            "workspace/diagnostic" => await Problems.OfAll(query),
            "textDocument/rename" => await Refactoring.Rename(query, await At(), (string)args["newName"]!),
            "textDocument/formatting" or "textDocument/rangeFormatting" => await Refactoring.Format(query, FileOf(args), args["range"], args["options"]),
            "textDocument/codeAction" => await Fixes.For(query, FileOf(args), args["range"]!, args["context"]?["only"]?.AsArray().Select(kind => (string)kind!).ToList()),
            _ => throw new MissingMethodException($"{method} is not supported"),
        };
        // The protocol has no way to call one answer incomplete, so that is said just before it.
        foreach (var gap in query.Gaps.Distinct()) wire.Notify("vise/partial", new { message = gap });
        return answer;
    }

    static string FileOf(JsonNode args) => Paths.FromUri((string)args["textDocument"]!["uri"]!);
}
