// The reporter for Vitest 3 and later.
"use strict";

const { append, describe, emit } = require("./events.cjs");

/** @typedef {import("vitest/node").TestCase | import("vitest/node").TestSuite} Task */

/** @param {Task} task */
const identify = (task) => ({ file: task.module.moduleId, name: task.fullName, line: task.location?.line });

/** @param {readonly any[]} errors */
function describeAll(errors) {
  const message = errors.map((error) => `${describe(error).message}\n${typeof error.expected === "string" && error.expected.includes("\n") ? error.diff : ""}`).join("\n");
  // The stack as it was thrown is that of transformed code.
  /** @type {{file: string, line: number, column: number}[]} */
  const frames = errors[0]?.stacks ?? [];
  return { message, stack: frames.map((frame) => `    at f (${frame.file}:${frame.line}:${frame.column})\n`).join("") };
}

module.exports = class Reporter {
  /** @type {Map<string | undefined, string>} */
  printed = new Map();

  /** @param {{taskId?: string, content: string}} log */
  onUserConsoleLog(log) {
    this.printed.set(log.taskId, append(this.printed.get(log.taskId), log.content));
  }

  /** @param {import("vitest/node").TestCase} test */
  onTestCaseReady(test) {
    emit({ event: "start", ...identify(test) });
  }

  /** @param {import("vitest/node").TestCase} test */
  onTestCaseResult(test) {
    const { state, errors = [] } = test.result();
    if (state === "failed") {
      const event = /^(Test|Hook) timed out/.test(errors[0]?.message) ? "timed_out" : "failed";
      emit({ event, ...identify(test), ...describeAll(errors), output: this.printed.get(test.id) });
    } else if (state !== "pending") {
      emit({ event: state, ...identify(test) });
    }
    this.printed.delete(test.id);
  }

  /** @param {import("vitest/node").TestSuite} suite */
  onTestSuiteResult(suite) {
    const errors = suite.errors();
    emit({ ...identify(suite), ...(errors.length ? { event: "failed", ...describeAll(errors) } : { event: "passed", group: true }) });
  }

  /** @param {readonly import("vitest/node").TestModule[]} modules @param {readonly any[]} errors */
  onTestRunEnd(modules, errors) {
    for (const module of modules) {
      const file = module.moduleId;
      if (module.errors().length) emit({ event: module.children.size ? "failed" : "broken", file, ...describeAll(module.errors()) });
      else if (["pending", "queued"].includes(module.state())) emit({ event: "died", file, message: "The test process exited unexpectedly." });
      else emit({ event: "passed", file });
    }
    for (const error of errors) {
      if (!/Worker .*(emitted error|exited unexpectedly)/.test(error.message)) emit({ event: "error", ...describeAll([error]) });
    }
    emit({ event: "end" });
  }
};
