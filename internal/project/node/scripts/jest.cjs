// The reporter for Jest.
"use strict";

const { emit } = require("./events.cjs");

/** @typedef {import("@jest/test-result").Test} Test */

/** @param {{ancestorTitles: string[], title: string}} test */
const nameOf = (test) => [...test.ancestorTitles, test.title].join(" > ");

/** @param {Test} file @param {import("@jest/test-result").TestCaseResult} test @returns {import("./events.cjs").Event} */
function resultOf(file, test) {
  const stack = test.failureMessages.join("\n");
  const message = stack.replace(/^Error: (?=.{0,5}expect\b)/gm, "");
  const failure = /Exceeded timeout of/.test(stack) ? "timed_out" : "failed";
  const event = test.status === "failed" ? failure : test.status === "passed" ? "passed" : "skipped";
  return { event, file: file.path, name: nameOf(test), line: test.location?.line, message, stack };
}

module.exports = class Reporter {
  /** @param {Test} file @param {{ancestorTitles: string[], title: string}} test */
  onTestCaseStart(file, test) {
    emit({ event: "start", file: file.path, name: nameOf(test) });
  }

  /** @param {Test} file @param {import("@jest/test-result").TestCaseResult} test */
  onTestCaseResult(file, test) {
    emit({ ...resultOf(file, test), provisional: true });
  }

  /** @param {Test} file @param {import("@jest/test-result").TestResult} result */
  onTestFileResult(file, result) {
    // Jest does not say which test printed what.
    const output = result.console?.map((entry) => entry.message).join("\n");
    for (const test of result.testResults) emit({ ...resultOf(file, test), output });
    const { message = "", stack } = result.testExecError ?? {};
    if (!result.testExecError) emit({ event: "passed", file: file.path });
    else if (/^(A jest worker process|Jest worker)/.test(message)) emit({ event: "died", file: file.path, message });
    else emit({ event: result.testResults.length ? "failed" : "broken", file: file.path, message: message || String(stack), stack: stack ?? "" });
  }

  onRunComplete() {
    emit({ event: "end" });
  }
};
