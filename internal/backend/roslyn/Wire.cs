using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;

namespace Vise;

/// <summary>An answer that a request cannot have, worded for the person who asked.</summary>
sealed class Refusal(string message) : Exception(message);

/// <summary>JSON-RPC messages, each after a Content-Length header.</summary>
sealed class Wire(Stream from, Stream to)
{
    static readonly JsonSerializerOptions Json = new()
    {
        PropertyNamingPolicy = JsonNamingPolicy.CamelCase,
        DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingNull,
        MaxDepth = 512,
    };

    readonly BufferedStream input = new(from);

    /// <summary>Gives the next message, or null once the client has gone.</summary>
    public JsonNode? Read()
    {
        const string Header = "Content-Length:";
        var length = 0;
        for (string? line; (line = ReadLine()) != "";)
        {
            if (line is null) return null;
            if (line.StartsWith(Header, StringComparison.OrdinalIgnoreCase)) length = int.Parse(line[Header.Length..]);
        }
        var body = new byte[length];
        input.ReadExactly(body);
        return JsonNode.Parse(body);
    }

    string? ReadLine()
    {
        var line = new StringBuilder();
        for (int next; (next = input.ReadByte()) != '\n'; line.Append((char)next))
        {
            if (next < 0) return null;
        }
        return line.ToString().Trim();
    }

    // A dictionary keeps a null result, which the protocol requires.
    public void Reply(JsonNode id, object? result) => Write(new Dictionary<string, object?> { ["jsonrpc"] = "2.0", ["id"] = id, ["result"] = result });

    public void Fail(JsonNode id, int code, string message) => Write(new { jsonrpc = "2.0", id, error = new { code, message } });

    public void Notify(string method, object @params) => Write(new { jsonrpc = "2.0", method, @params });

    void Write(object message)
    {
        var body = JsonSerializer.SerializeToUtf8Bytes(message, Json);
        lock (to)
        {
            to.Write(Encoding.ASCII.GetBytes($"Content-Length: {body.Length}\r\n\r\n"));
            to.Write(body);
            to.Flush();
        }
    }
}
