// The tables of traces, and profiles with their flame graphs.
import { ask, card, count, empty, fill, h, item, openFile, placeOf } from "./dom.js";

const MOST_ROWS = 2000;

/** @param {Value[] | undefined} values */
const pairs = (values) => (values ?? []).map((v) => `${v.name}=${v.value ?? "?"}`).join(", ");

/** @param {TraceRow} row @param {string} name */
function cell(row, name) {
  const [before, after] = [row.values, row.after].map((values) => values?.find((v) => v.name === name));
  return h("td", before?.error ? "muted" : "", before?.error ?? before?.value, after && h("b", "good", ` → ${after.value}`));
}

/** @param {Trace} trace */
function traceCard(trace) {
  const shown = trace.rows.slice(0, MOST_ROWS);
  const names = [...new Set(shown.flatMap((row) => [...(row.values ?? []), ...(row.after ?? [])].map((v) => v.name)))];
  const stages = { call: (/** @type {TraceRow} */ row) => `${row.name}(${pairs(row.args)})`, return: (/** @type {TraceRow} */ row) => `returns ${row.result ?? ""}` };
  const rows = shown.map((row) => {
    const indent = "  ".repeat(row.depth ?? 0);
    if (row.kind === "line" || row.kind === "hit") return h("tr", "", h("td", "muted", `${indent}${row.line}`), ...names.map((name) => cell(row, name)));
    const words = row.kind === "call" || row.kind === "return" ? stages[row.kind](row) : `${row.kind} ${row.result ?? ""}`;
    return h("tr", "", h("td", { className: "call", colSpan: names.length + 1 }, indent + words));
  });
  const legend = shown.some((row) => row.kind === "hit") ? "Values are from before the line runs; → gives what it assigned." : "Each row has what its line changed.";
  return card([h("b", "", trace.targets.map((target) => target.in ?? placeOf(target)).join(", ")), h("span", "muted", legend)],
    h("div", "wide", h("table", "code", h("tr", "", h("th", "", "line"), ...names.map((name) => h("th", "", name))), ...rows)),
    h("p", "muted", [...(trace.notes ?? []), shown.length < trace.rows.length ? `${count(trace.rows.length - shown.length, "more row")}.` : "", `The program ${trace.end.how}.`].join(" ")));
}

/** @param {Profile} profile @param {string} job */
const profileCards = (profile, job) => [
  profile.flame_graph && card(`Flame graph of ${profile.subject}`, h("div", "wide", h("object", { data: `api/flame?id=${encodeURIComponent(job)}`, type: "image/svg+xml", ariaLabel: "Flame graph" }))),
  card("Heaviest first", ...profile.sites.slice(0, 15).map((site, i) =>
    item(`site-${i}`, false, () => site.path && openFile(site), h("b", "", `${Math.round((100 * site.own) / profile.total)}% `), h("code", "", site.function),
      h("small", "code", site.path && `${placeOf(site)}  ${site.source ?? ""}`)))),
];

/** @type {Mount} */
export function mountTraces(root, signal) {
  const [side, main] = [h("div", "side"), h("div", { className: "scroll", tabIndex: 0 })];
  fill(root, side, main);
  let [picked, shown] = ["", ""];

  /** @param {State} state */
  async function update(state) {
    const jobs = state.jobs.filter((job) => !job.running && /^(debug_trace|profile)\b/.test(job.title) && job.id.startsWith("job"));
    const chosen = jobs.find((job) => job.id === picked) ?? jobs[0];
    side.hidden = !chosen;
    fill(side, ...jobs.map((job) => item(job.id, job === chosen, () => ((picked = job.id), update(state)), job.title, h("small", "", job.id))));
    if (!chosen) return fill(main, empty("No traces or profiles yet", "The tables of debug_trace and the flame graphs of profile appear here."));
    if (shown === chosen.id) return;
    shown = chosen.id;
    const result = await ask("result", { id: chosen.id }, signal).catch((error) => error);
    fill(main, ...(result instanceof Error ? [empty("It failed", result.message)] : result.rows ? [traceCard(result)] : profileCards(result, chosen.id)));
  }
  return update;
}
