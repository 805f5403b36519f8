// Shows a file with one line marked.
import { Coloured } from "./colour.js";
import { draw } from "./diff.js";
import { ask, button, empty, fill, h, placeOf } from "./dom.js";

const REACH = 1500; // lines on each side of the marked one

/**
 * @param {HTMLElement} into @param {Place} place @param {AbortSignal} signal
 * @param {{lines: number[], toggle: (line: number) => unknown}} [breakpoints]
 */
export async function showSource(into, place, signal, breakpoints) {
  /** @type {{text: string, syntax: Syntax | null} | Error} */
  const file = await ask("source", { path: place.path }, signal).catch((error) => error);
  if (file instanceof Error) return signal.aborted ? undefined : fill(into, empty("No source", file.message));
  const [text, lines] = [new Coloured(file.text, file.syntax), h("div", "code")];
  const first = Math.max(place.line - 1 - REACH, 0);
  const number = (/** @type {number} */ line) =>
    breakpoints
      ? button(String(line), () => breakpoints.toggle(line), { id: `line-${line}`, className: "n", tabIndex: -1, title: "Toggle a breakpoint", ariaPressed: String(breakpoints.lines.includes(line)) })
      : h("div", "n", String(line));
  const rows = text.lines.slice(first, place.line + REACH).map((_, i) => () => [h("div", first + i + 1 === place.line ? "row here" : "row", number(first + i + 1), text.cell(first + i, ""))]);
  await draw(lines, rows, signal);
  const [moved, scrolled] = [into.dataset.place !== placeOf(place), into.scrollTop];
  into.dataset.place = placeOf(place);
  fill(into, lines);
  if (moved) lines.querySelector(".here")?.scrollIntoView({ block: "center" });
  else into.scrollTop = scrolled;
}

/** @type {Mount} */
export function mountFile(root, signal) {
  const [, line, path] = location.hash.split("/");
  const [place, source] = [{ path: decodeURIComponent(path ?? ""), line: Number(line) }, h("div", { className: "source", tabIndex: 0 })];
  fill(root, h("div", "column", h("div", "bar", button("Back", () => history.back()), h("code", "grow", placeOf(place))), source));
  return (_, topics) => (topics.includes("edits") ? showSource(source, place, signal) : undefined);
}
