// Draws one file of a review, side by side or inline.
import { changedWords, Coloured } from "./colour.js";
import { button, count, h } from "./dom.js";

const AROUND = 3; // unchanged lines beside a change
const BLOCK = 100; // rows that the browser lays out together

/** @typedef {() => Child[]} Drawing Makes the elements of a row, when its turn comes. */

/**
 * Appends rows in blocks, and lets the page answer between them.
 * @param {Element} into @param {Drawing[]} rows @param {AbortSignal} signal
 */
export async function draw(into, rows, signal) {
  for (let at = 0, since = performance.now(); at < rows.length && !signal.aborted; at += BLOCK) {
    into.append(h("div", rows.length > BLOCK ? "rows" : "", ...rows.slice(at, at + BLOCK).flatMap((row) => row())));
    if (performance.now() - since > 50) {
      await new Promise((resume) => setTimeout(resume));
      since = performance.now();
    }
  }
}

class Diff {
  /** @param {Comparison} file @param {Problem[]} problems @param {boolean} split @param {AbortSignal} signal */
  constructor(file, problems, split, signal) {
    this.before = new Coloured(file.before, file.syntax);
    this.after = new Coloured(file.after, file.syntax);
    this.problems = Map.groupBy(problems, (problem) => problem.line - 1);
    this.split = split;
    this.signal = signal;
  }

  /** @param {number} line of the new text */
  notes = (line) => (this.problems.get(line) ?? []).map((problem) => h("div", "note", problem.message));

  /** @param {number} line @param {string} kind */
  number = (line, kind) => h("div", `n ${kind}`, line < 0 ? "" : String(line + 1));

  /** @param {number} old @param {number} now @returns {Drawing} */
  same = (old, now) => () => [
    h("div", "row", this.number(old, ""), this.split && this.before.cell(old, ""), this.number(now, ""), this.after.cell(now, "")),
    ...this.notes(now),
  ];

  /** Folds all but the ends of a run of unchanged lines, and those with an error. @param {number} old @param {number} now @param {number} length */
  unchanged(old, now, length) {
    const [head, tail] = [now === 0 && old === 0 ? 0 : AROUND, now + length === this.after.lines.length && old + length === this.before.lines.length ? 0 : AROUND];
    /** @type {Drawing[]} */
    const rows = [];
    for (let i = 0; i < length; i++) {
      let end = i;
      while (end >= head && end < length - tail && !this.problems.has(now + end)) end++;
      if (end - i <= AROUND) {
        rows.push(this.same(old + i, now + i));
        continue;
      }
      const [from, size, holder] = [i, end - i, h("div", "")];
      const open = () => {
        holder.replaceChildren();
        return draw(holder, Array.from({ length: size }, (_, n) => this.same(old + from + n, now + from + n)), this.signal);
      };
      holder.append(button(`Show ${count(size, "unchanged line")}`, open, { className: "fold", id: "" }));
      rows.push(() => [holder]);
      i = end - 1;
    }
    return rows;
  }

  /** @param {Comparison["hunks"][number]} hunk @returns {Drawing[]} */
  changed({ before: [old, oldEnd], after: [now, nowEnd] }) {
    const [removed, added] = [oldEnd - old, nowEnd - now];
    const marks = (/** @type {number} */ i) => (i < removed && i < added ? changedWords(this.before.lines[old + i], this.after.lines[now + i]) : [[], []]);
    const nothing = () => [this.number(-1, "none"), h("div", "t none")];
    if (this.split) {
      return Array.from({ length: Math.max(removed, added) }, (_, i) => () => {
        const [left, right] = marks(i);
        return [
          h("div", "row",
            ...(i < removed ? [this.number(old + i, "del"), this.before.cell(old + i, "del", left)] : nothing()),
            ...(i < added ? [this.number(now + i, "add"), this.after.cell(now + i, "add", right)] : nothing())),
          ...(i < added ? this.notes(now + i) : []),
        ];
      });
    }
    return [
      ...Array.from({ length: removed }, (_, i) => () => [
        h("div", "row", this.number(old + i, "del"), this.number(-1, "del"), this.before.cell(old + i, "del", marks(i)[0])),
      ]),
      ...Array.from({ length: added }, (_, i) => () => [
        h("div", "row", this.number(-1, "add"), this.number(now + i, "add"), this.after.cell(now + i, "add", marks(i)[1])),
        ...this.notes(now + i),
      ]),
    ];
  }
}

/** @param {Element} into @param {Comparison} file @param {Problem[]} problems @param {boolean} split @param {AbortSignal} signal */
export function drawDiff(into, file, problems, split, signal) {
  split &&= file.before !== "" && file.after !== "";
  const diff = new Diff(file, problems, split, signal);
  /** @type {Drawing[][]} */
  const parts = [];
  let [old, now] = [0, 0];
  for (const hunk of file.hunks) {
    parts.push(diff.unchanged(old, now, hunk.after[0] - now), diff.changed(hunk));
    [old, now] = [hunk.before[1], hunk.after[1]];
  }
  parts.push(diff.unchanged(old, now, diff.after.lines.length - now));
  const remark = (/** @type {string} */ text) => parts.push([() => [h("div", "fold muted", text)]]);
  if (file.hunks.length === 0 && file.action === "changed") remark("Only line endings, the encoding or bytes that are no text differ.");
  if (file.before && file.after && file.before.endsWith("\n") !== file.after.endsWith("\n")) {
    remark(`The line break at the end is ${file.after.endsWith("\n") ? "added" : "removed"}.`);
  }
  into.className = `code ${split ? "split" : "inline"}`;
  return draw(into, parts.flat(), signal);
}
