// What the reporters share. Each event is a line of JSON in a file beside this one, written at once, so
// that it outlives a process that dies.
"use strict";

const { appendFileSync } = require("node:fs");
const path = require("node:path");

/**
 * @typedef {object} Event
 * @property {"start" | "passed" | "skipped" | "failed" | "timed_out" | "broken" | "died" | "error" | "end"} event
 *   A file is broken if it could not be loaded. An error belongs to no test.
 * @property {string} [file]
 * @property {string} [name] The suites and the test, joined by " > ". It is empty for the file itself.
 * @property {number} [line] Where it is declared.
 * @property {string} [message]
 * @property {string} [stack]
 * @property {string} [output]
 * @property {boolean} [group] It only holds other tests.
 * @property {boolean} [provisional] The runner's own result follows, unless the process dies first.
 */

const LONGEST = 65536;

/** @param {Event} event */
exports.emit = (event) => {
  const kept = { message: event.message?.slice(0, LONGEST), stack: event.stack?.slice(-LONGEST), output: event.output?.slice(-LONGEST) };
  appendFileSync(path.join(__dirname, "events"), JSON.stringify({ ...event, ...kept }) + "\n");
};

/** @param {string | undefined} before @param {string} more */
exports.append = (before, more) => ((before ?? "") + more).slice(-LONGEST);

/**
 * @param {any} thrown
 * @returns {{message: string, stack: string}} An assertion's message says enough without its class.
 */
exports.describe = (thrown) => {
  if (typeof thrown?.message !== "string") return { message: require("node:util").format(thrown), stack: "" };
  const name = thrown.name && thrown.name !== "AssertionError" ? `${thrown.name}: ` : "";
  return { message: name + thrown.message, stack: String(thrown.stack ?? "") };
};
