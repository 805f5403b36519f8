// The error list, the latest test run, and the latest screenshot.
import { button, card, count, empty, fill, h, item, look, openFile, placeOf } from "./dom.js";

const MOST_PROBLEMS = 1000;

/** @param {Problem[]} problems */
function problemCards(problems) {
  return [...Map.groupBy(problems.slice(0, MOST_PROBLEMS), (problem) => problem.path)].map(([path, own]) =>
    card(h("b", "code", path), ...own.map((problem, i) =>
      item(`${path}-${i}`, false, () => openFile(problem), h("b", problem.severity, `${problem.severity} `), problem.message,
        h("small", "code", `${problem.line}  ${problem.source ?? ""}`)))));
}

/** @type {Mount} */
export function mountErrors(root, signal) {
  const [summary, list] = [h("span", "grow"), h("div", "scroll")];
  async function check() {
    summary.textContent = "Checking…";
    /** @type {{problems: Problem[] | null, checked: number, partial?: string} | Error} */
    const found = await look("diagnostics", { wait: 120 }, signal).catch((error) => error);
    if (found instanceof Error) return (summary.textContent = ""), fill(list, empty("The errors are unknown", found.message));
    const problems = found.problems ?? [];
    const cut = problems.length > MOST_PROBLEMS ? ` The first ${MOST_PROBLEMS} are shown.` : "";
    summary.textContent = `${count(problems.length, "problem")} in ${count(found.checked, "checked file")}.${cut}`;
    fill(list, found.partial && h("p", "warning", `Some may be missing: ${found.partial}`), ...problemCards(problems),
      problems.length === 0 && !found.partial && empty("No errors", "The language servers and the last build have found none."));
  }
  fill(root, h("div", "column", h("div", "bar", summary, button("Check again", check)), list));
  return (_, topics) => void ((topics.includes("edits") || topics.includes("jobs")) && check());
}

/** @type {Mount} */
export function mountTests(root, signal) {
  return async (_, topics) => {
    if (!topics.includes("jobs")) return;
    /** @type {TestReport | Error} */
    const run = await look("test", { results: "last" }, signal).catch((error) => error);
    if (run instanceof Error) return signal.aborted ? undefined : fill(root, empty("No tests have run", "The results of an agent's latest run appear here."));
    const failed = run.failed + run.crashed + run.timed_out;
    fill(root, h("div", "scroll",
      h("div", "tiles", tile("Passed", run.passed, "", run.ok ? "good" : ""), tile("Failed", failed, "", failed > 0 ? "bad" : ""), tile("Skipped", run.skipped), tile("Time", `${run.seconds} s`)),
      ...run.failures.map((failure, i) =>
        card([h("b", "code", failure.test), h("span", "bad", failure.outcome)], h("pre", "", failure.message),
          failure.path && item(`failure-${i}`, false, () => openFile(failure), h("small", "code", `${placeOf(failure)}  ${failure.source ?? ""}`)))),
      ...problemCards(run.problems ?? []), ...(run.errors ?? []).map((error) => card(h("b", "bad", "The run failed"), h("pre", "", error)))));
  };
}

/** @param {string} label @param {number | string} figure */
export function tile(label, figure, note = "", tone = "") {
  return h("div", "card", h("small", "", label), h("b", tone, figure.toLocaleString("en")), note && h("small", "", note));
}

/** @type {Mount} */
export function mountScreenshot(root) {
  /** @type {string | undefined} */
  let shown;
  return ({ screenshot }) => {
    if (shown === screenshot) return;
    shown = screenshot;
    const picture = () => h("img", { className: "shot", src: `api/screenshot?${encodeURIComponent(screenshot)}`, alt: "The latest screenshot" });
    fill(root, screenshot ? h("div", "scroll", card(screenshot, picture())) : empty("No screenshot yet", "The latest picture of a running app appears here."));
  };
}
