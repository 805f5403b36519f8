// Preloaded into each Node process and worker of a launched program. It opens the inspector, tells the
// adapter its address, and waits for it.
"use strict";

const fs = require("node:fs");
const inspector = require("node:inspector");
const Module = require("node:module");
const path = require("node:path");
const vm = require("node:vm");
const { isMainThread } = require("node:worker_threads");

/**
 * Runs some work with stderr shut, since Node announces its debugger there and has no switch for that.
 * @param {() => void} work
 */
function quietly(work) {
  let saved;
  try {
    saved = fs.openSync("/dev/fd/2", "a");
  } catch {
    return work(); // Windows, or a socket
  }
  fs.closeSync(2);
  fs.openSync("/dev/null", "w"); // the lowest free descriptor is taken
  try {
    work();
  } finally {
    fs.closeSync(2);
    fs.openSync(`/dev/fd/${saved}`, "a");
    fs.closeSync(saved);
  }
}

function connect() {
  let list;
  try {
    list = fs.openSync(path.join(__dirname, "processes"), fs.constants.O_WRONLY | fs.constants.O_APPEND);
  } catch {
    return; // the adapter has left
  }
  quietly(() => {
    if (!inspector.url()) inspector.open(0, "127.0.0.1");
    const title = path.basename(process.argv[1] ?? "node");
    fs.writeSync(list, JSON.stringify({ pid: process.pid, url: inspector.url(), title }) + "\n");
    fs.closeSync(list);
    inspector.waitForDebugger();
  });

  // With a debugger connected, a finished process would say that it waits for it.
  const emit = process.emit;
  process.emit = /** @type {typeof emit} */ (
    /** @this {unknown} @param {unknown[]} args */
    function (...args) {
      try {
        return Reflect.apply(emit, this, args);
      } finally {
        if (args[0] === "exit") quietly(() => inspector.close());
      }
    }
  );
}

/**
 * V8 can pause before a script runs, which is when the adapter places breakpoints in it. It does not
 * for code that is compiled as a function, so an empty script is run in between.
 * @param {string | undefined} filename
 */
function gate(filename) {
  vm.runInThisContext("0", { filename: `vise:${filename}` });
}

function gateFunctions() {
  const compileFunction = vm.compileFunction;
  vm.compileFunction = (code, params, options) => {
    const compiled = compileFunction(code, params, options);
    gate(options?.filename);
    return compiled;
  };

  // Node reads a CommonJS module's exports after it has compiled the module, and before it runs it.
  const prototype = /** @type {Module & {_compile: (...args: unknown[]) => unknown}} */ (Module.prototype);
  const compile = prototype._compile;
  prototype._compile = function (...args) {
    /** @param {unknown} value */
    const settle = (value) => Object.defineProperty(this, "exports", { value, writable: true }).exports;
    const exported = this.exports;
    Object.defineProperty(this, "exports", {
      set: settle,
      get() {
        gate(String(args[1]));
        return settle(exported);
      },
    });
    return Reflect.apply(compile, this, args);
  };
}

gateFunctions();
if (isMainThread) connect();
