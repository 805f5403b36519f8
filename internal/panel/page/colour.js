// Colours source by the comments and quotes in the language table, and marks the words that differ.
import { h } from "./dom.js";

const keywords = new Set(
  `abstract and as assert async await break case catch chan class const constexpr continue crate def default defer del do dyn elif else enum
  except export extends extern false False final finally fn for foreach from func function global go goto if impl implements import in include
  interface internal is lambda let loop map match mod mut namespace new nil None not null nullptr or override package pass private protected pub
  public raise range readonly return select self static struct super switch template this throw trait true True try type typedef typeof undefined
  unsafe use using var virtual void where while with yield`.split(/\s+/),
);

/** @typedef {[start: number, end: number, kind: string]} Span */

/** @param {string} literal */
const escaped = (literal) => literal.replace(/[^\w]/g, (c) => `\\u{${c.charCodeAt(0).toString(16)}}`);

/** @param {Syntax} syntax */
function tokenPattern({ comment, block, quotes, long }) {
  const comments = [comment && `${escaped(comment)}.*`, block && `${escaped(block[0])}[^]*?(?:${escaped(block[1])}|$)`];
  const strings = [
    ...(long ?? []).map(escaped).map((q) => `${q}(?:\\\\[^${q}]|[^])*?(?:${q}|$)`),
    ...(quotes ?? []).map(escaped).map((q) => `${q}(?:\\\\.|[^${q}\\\\\\n])*${q}`),
  ];
  const either = (/** @type {(string | null)[]} */ list) => list.filter(Boolean).join("|") || "(?!)";
  return new RegExp(`(${either(comments)})|(${either(strings)})|(\\d[\\w.]*)|([\\p{L}_$][\\p{L}\\p{N}_$]*)`, "gu");
}

/** @param {RegExpExecArray} match */
function kindOf(match) {
  if (!match[4]) return match[1] ? "comment" : match[2] ? "string" : "number";
  return keywords.has(match[4]) ? "keyword" : match.input[match.index + match[4].length] === "(" ? "call" : "";
}

/** A text as lines, each with its coloured spans. */
export class Coloured {
  /** @param {string} text @param {Syntax | null} syntax */
  constructor(text, syntax) {
    this.lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
    /** @type {Span[][]} */
    this.spans = this.lines.map(() => []);
    let [line, start] = [0, 0];
    for (const match of syntax ? text.matchAll(tokenPattern(syntax)) : []) {
      const [kind, end] = [kindOf(match), match.index + match[0].length];
      while (kind && line < this.lines.length) {
        const lineEnd = start + this.lines[line].length;
        if (match.index < lineEnd) this.spans[line].push([Math.max(match.index - start, 0), Math.min(end, lineEnd) - start, kind]);
        if (end <= lineEnd + 1) break;
        [line, start] = [line + 1, lineEnd + 1];
      }
    }
  }

  /** @param {number} index @param {string} classes @param {[number, number][]} marks */
  cell(index, classes, marks = []) {
    const [text, spans, cell] = [this.lines[index], this.spans[index], h("div", `t ${classes}`)];
    const cuts = [...new Set([0, text.length, ...spans.flatMap((span) => [span[0], span[1]]), ...marks.flat()])].sort((a, b) => a - b);
    for (let i = 1, span = 0, mark = 0; i < cuts.length; i++) {
      const at = cuts[i - 1];
      while (spans[span]?.[1] <= at) span++;
      while (marks[mark]?.[1] <= at) mark++;
      const [kind, marked, parts] = [spans[span]?.[0] <= at ? spans[span][2] : "", marks[mark]?.[0] <= at, revealed(text.slice(at, cuts[i]))];
      cell.append(...(kind || marked ? [h(marked ? "mark" : "span", kind, ...parts)] : parts));
    }
    return cell;
  }
}

/** Names the characters that could hide or reorder code. @param {string} text */
export function revealed(text) {
  return text.split(/([^\P{Cc}\t\n]|[\p{Cf}\p{Zl}\p{Zp}])/u).map((part, i) =>
    i % 2 ? h("span", "hidden-character", `U+${part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`) : part,
  );
}

/**
 * Gives the ranges in which each of two lines differs from the other; none if they have little in common.
 * @param {string} before @param {string} after @returns {[number, number][][]}
 */
export function changedWords(before, after) {
  const [a, b] = [before, after].map((line) => line.match(/[\p{L}\p{N}_]+|\s+|[^]/gu) ?? []);
  if (a.length * b.length > 250_000) return [[], []];
  const width = b.length + 1;
  const common = new Uint32Array((a.length + 1) * width); // in characters, from each pair of words on
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      const at = i * width + j;
      common[at] = a[i] === b[j] ? common[at + width + 1] + a[i].length : Math.max(common[at + width], common[at + 1]);
    }
  }
  /** @type {[number, number][][]} */
  const marks = [[], []];
  const offsets = [0, 0];
  const take = (/** @type {number} */ side, /** @type {string} */ word, differs = true) => {
    const [start, last] = [offsets[side], marks[side].at(-1)];
    offsets[side] += word.length;
    if (differs && last?.[1] === start) last[1] = offsets[side];
    else if (differs) marks[side].push([start, offsets[side]]);
  };
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      take(0, a[i++], false);
      take(1, b[j++], false);
    } else if (j === b.length || (i < a.length && common[(i + 1) * width + j] >= common[i * width + j + 1])) take(0, a[i++]);
    else take(1, b[j++]);
  }
  return common[0] * 3 < Math.min(before.length, after.length) ? [[], []] : marks;
}
