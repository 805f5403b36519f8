// The reporter for node --test.
"use strict";

const path = require("node:path");
const { append, describe, emit } = require("./events.cjs");

/** @param {AsyncIterable<{type: string, data: any}>} source */
module.exports = async function report(source) {
  // Files are reported one after another, each test after those inside it.
  /** @type {string[]} */
  const names = [];
  /** @type {boolean[]} By depth: the test has had tests inside it. */
  const holds = [];
  /** @type {Map<string, string>} */
  const printed = new Map();
  let file = "";

  for await (const { type, data } of source) {
    const isFile = data?.nesting === 0 && data.file && path.resolve(data.name ?? "") === path.resolve(data.file);
    if (type === "test:stdout" || type === "test:stderr") {
      printed.set(path.resolve(data.file), append(printed.get(path.resolve(data.file)), data.message));
    } else if (type === "test:diagnostic" && /^Error: .*after the test ended/s.test(data.message)) {
      emit({ event: "error", message: data.message });
    } else if (type === "test:start") {
      if (data.nesting === 0) file = data.file ?? file;
      names.splice(data.nesting, Infinity, data.name);
      holds.splice(data.nesting, Infinity, false);
      if (data.nesting > 0) holds[data.nesting - 1] = true;
    } else if ((type === "test:pass" || type === "test:fail") && isFile) {
      const { error } = data.details;
      const output = printed.get(data.file) ?? "";
      const how = error?.signal ? `was ended by ${error.signal}` : `exited with code ${error?.exitCode}`;
      if (!error) emit({ event: "passed", file });
      else if (error.failureType === "testTimeoutFailure") emit({ event: "died", file, message: error.message, output });
      else emit({ event: "died", file, message: `The test process ${how}.`, stack: output, output });
    } else if (type === "test:pass" || type === "test:fail") {
      const { error, type: kind } = data.details;
      const test = { file, name: names.slice(0, data.nesting + 1).join(" > "), line: data.file === file ? data.line : 0 };
      if (data.skip || data.todo || error?.failureType === "cancelledByParent" && /parent and was cancelled/.test(error.message)) {
        emit({ ...test, event: "skipped", group: kind === "suite" });
      } else if (!error || error.failureType === "subtestsFailed") {
        emit({ ...test, event: "passed", group: kind === "suite" || holds[data.nesting] });
      } else {
        const event = error.failureType === "testTimeoutFailure" ? "timed_out" : "failed";
        emit({ ...test, event, ...describe(error.cause ?? error), output: printed.get(file) });
      }
      printed.delete(file);
    }
  }
  emit({ event: "end" });
};
