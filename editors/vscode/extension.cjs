// All the work is the vise binary's. This only starts it.
"use strict";

const { execFile } = require("node:child_process");
const vscode = require("vscode");

const SETTLE_MS = 150; // for a selection that is still being dragged

const settings = () => vscode.workspace.getConfiguration("vise");
const binary = () => settings().get("path", "vise");
const folders = () => (vscode.workspace.workspaceFolders ?? []).filter((folder) => folder.uri.scheme === "file");

/**
 * Runs vise in a folder, from which it finds the workspace as every other client does.
 * @param {vscode.WorkspaceFolder} folder @param {string[]} args @param {string} input
 * @returns {Promise<string>}
 */
function run(folder, args, input = "") {
  return new Promise((resolve, reject) => {
    const child = execFile(binary(), args, { cwd: folder.uri.fsPath }, (error, stdout, stderr) => (error ? reject(new Error(stderr || error.message)) : resolve(stdout)));
    child.stdin?.on("error", () => {}).end(input); // its exit says why it read nothing
  });
}

function servers() {
  const args = ["mcp", ...(settings().get("allowRun") ? ["--allow", "run"] : []), ...(settings().get("review") ? ["--review"] : [])];
  return folders().map((folder) => {
    const server = new vscode.McpStdioServerDefinition(folders().length > 1 ? `Vise (${folder.name})` : "Vise", binary(), args);
    server.cwd = folder.uri;
    return server;
  });
}

async function openPanel() {
  const folder = folders().length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders()[0];
  if (!folder) return;
  const local = vscode.Uri.parse(JSON.parse(await run(folder, ["panel", "--json"])).url);
  // In a remote window, this forwards the port. A proxy under another name would be refused, so that is not taken.
  const forwarded = new URL((await vscode.env.asExternalUri(local)).toString(true));
  const isLocal = ["localhost", "127.0.0.1"].includes(forwarded.hostname) && forwarded.pathname === local.path;
  const url = isLocal ? forwarded : new URL(local.toString(true));
  const tab = vscode.window.createWebviewPanel("vise.panel", "Vise", vscode.ViewColumn.Beside, { enableScripts: true, retainContextWhenHidden: true });
  tab.webview.html = `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; frame-src ${url.origin}; style-src 'unsafe-inline'">
<iframe title="Vise" src="${url.href}" style="position: fixed; inset: 0; width: 100%; height: 100%; border: 0"></iframe>`;
}

/** Counts from 1, and in characters. @param {vscode.TextDocument} document @param {vscode.Position} at */
const position = (document, at) => ({ line: at.line + 1, col: [...document.lineAt(at.line).text.slice(0, at.character)].length + 1 });

/** The folder whose workspace was last told of a place. @type {vscode.WorkspaceFolder | undefined} */
let told;

async function report() {
  const editor = vscode.window.activeTextEditor;
  if (!editor && vscode.window.visibleTextEditors.length > 0) return; // the focus is only in the panel or a chat
  const folder = editor?.document.uri.scheme === "file" ? vscode.workspace.getWorkspaceFolder(editor.document.uri) : undefined;
  if (told && told.index !== folder?.index) await run(told, ["editor"], "{}");
  told = folder;
  if (!editor || !folder) return;
  const { document, selection } = editor;
  const place = { path: document.uri.fsPath, start: position(document, selection.start), end: position(document, selection.end), dirty: document.isDirty, pid: process.pid };
  await run(folder, ["editor"], JSON.stringify(place));
}

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  const log = vscode.window.createOutputChannel("Vise", { log: true });
  const changed = new vscode.EventEmitter();
  /** @type {NodeJS.Timeout | undefined} */
  let timer;
  let reporting = Promise.resolve();
  const soon = () => {
    clearTimeout(timer);
    timer = setTimeout(() => (reporting = reporting.then(report).catch((error) => log.warn(error.message))), SETTLE_MS);
  };
  context.subscriptions.push(
    log, changed,
    vscode.lm.registerMcpServerDefinitionProvider("vise", { provideMcpServerDefinitions: servers, onDidChangeMcpServerDefinitions: changed.event }),
    vscode.workspace.onDidChangeWorkspaceFolders(() => changed.fire(undefined)),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("vise") && changed.fire(undefined)),
    vscode.commands.registerCommand("vise.panel", openPanel),
    vscode.window.onDidChangeActiveTextEditor(soon),
    vscode.window.onDidChangeTextEditorSelection(soon),
    vscode.workspace.onDidSaveTextDocument(soon),
  );
  soon();
};
