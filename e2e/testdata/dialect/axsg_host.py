#!/usr/bin/env python3
"""Stands in for AXSG's hosts: the preview host with --mcp, or the one in a running app at a Unix socket."""

import json
import os
import socket
import sys
import xml.etree.ElementTree as ET

RUNTIME = {
    "axsg://runtime/hotreload/status": {"isEnabled": True, "transportMode": "MetadataOnly", "registeredTypeCount": 4},
    "axsg://runtime/hotdesign/status": {"isEnabled": True, "registeredApplierCount": 2},
    "axsg://runtime/hotdesign/documents": [{"rootTypeName": "Shop.Main", "buildUri": "avares://Shop/Main.axaml"}],
    "axsg://runtime/studio/status": {"isEnabled": True, "currentState": "Ready"},
    "axsg://runtime/hotreload/events": [{"sequence": 1, "kind": "rudeEditDetected", "message": "a new base class"}],
}


def call(name, arguments):
    if name == "axsg.hotDesign.workspace":
        return {"activeBuildUri": arguments.get("buildUri"), "elements": [{"typeName": arguments.get("search")}]}
    with open("host.log", "a") as log:
        print(json.dumps({"name": name, **arguments}), file=log)
    if name == "axsg.preview.start":
        if not os.path.exists(arguments["hostAssemblyPath"]):
            raise ValueError("no such assembly")
        return {"previewUrl": "http://127.0.0.1:1/", "transportPort": 2, "previewPort": 1, "sessionId": "its-own"}
    if arguments["xamlText"] == "die":
        os._exit(3)
    try:
        ET.fromstring(arguments["xamlText"])
    except ET.ParseError as e:
        thrown = {"exceptionType": "XmlException", "message": e.msg, "lineNumber": e.position[0], "linePosition": e.position[1]}
        return {"succeeded": False, "error": e.msg, "exception": thrown}
    return {"succeeded": True, "error": None, "exception": None}


def answer(method, params):
    if method == "initialize":
        return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}, "resources": {"subscribe": True}}, "serverInfo": {"name": "stand-in", "version": "1"}}
    if method == "resources/list":
        return {"resources": [{"uri": uri, "name": uri} for uri in RUNTIME]}
    if method == "resources/read":
        return {"contents": [{"uri": params["uri"], "text": json.dumps(RUNTIME[params["uri"]])}]}
    if method != "tools/call":
        return {}
    try:
        value, failed = call(params["name"], params["arguments"]), False
    except ValueError as e:
        value, failed = {"message": str(e)}, True
    return {"content": [{"type": "text", "text": json.dumps(value)}], "structuredContent": value, "isError": failed}


def serve(reader, writer):
    def send(**message):
        raw = json.dumps({"jsonrpc": "2.0", **message}).encode()
        writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(raw), raw))
        writer.flush()

    ready = False
    while True:
        length = 0
        while header := reader.readline().strip():
            if header.lower().startswith(b"content-length:"):
                length = int(header[15:])
        if not length:
            return
        request = json.loads(reader.read(length))
        if "id" not in request:
            ready = ready or request["method"] == "notifications/initialized"
        elif ready or request["method"] == "initialize":
            if "--mcp" in sys.argv and ready:
                send(method="notifications/tools/list_changed")
            send(id=request["id"], result=answer(request["method"], request.get("params")))
        else:
            send(id=request["id"], error={"code": -32602, "message": "not initialized"})


if sys.argv[1] == "--mcp":
    serve(sys.stdin.buffer, sys.stdout.buffer)
else:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(sys.argv[1])
    listener.listen()
    print("listening", flush=True)
    while True:
        with listener.accept()[0] as peer, peer.makefile("rb") as reader, peer.makefile("wb") as writer:
            serve(reader, writer)
