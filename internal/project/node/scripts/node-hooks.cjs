// Preloaded into the process of each test file under node --test. Its results reach the runner through
// a stream, which loses the last of them if the process dies.
"use strict";

const { isMainThread } = require("node:worker_threads");

// A process that a test forks inherits this script.
if (process.env.NODE_TEST_CONTEXT && !process.env.VISE_TEST_FILE && isMainThread) {
  const { afterEach, beforeEach } = require("node:test");
  const { describe, emit } = require("./events.cjs");
  const file = (process.env.VISE_TEST_FILE = process.argv[1]);

  /** @typedef {{fullName: string, passed: boolean, error?: Error}} Context */
  beforeEach((context) => {
    emit({ event: "start", file, name: /** @type {Context} */ (/** @type {unknown} */ (context)).fullName });
  });
  afterEach((context) => {
    const { fullName: name, passed, error } = /** @type {Context} */ (/** @type {unknown} */ (context));
    emit({ event: passed ? "passed" : "failed", file, name, provisional: true, ...(error && describe(error.cause ?? error)) });
  });
}
