// The output of jobs, programs and debug sessions, as it comes.
import { act, ask, button, empty, fill, h, item, toast } from "./dom.js";

/** @param {HTMLElement} into @param {string} id @param {AbortSignal} signal */
async function follow(into, id, signal) {
  for (let after, running = true; running; await new Promise((resume) => setTimeout(resume, 100))) {
    /** @type {{text: string, screen?: string[], end: number, running: boolean}} */
    const log = await ask("log", { id, after }, signal);
    const atEnd = after === undefined || into.scrollHeight - into.scrollTop - into.clientHeight < 30;
    if (log.end !== after) into.textContent = log.screen?.join("\n") ?? (log.text || "It has printed nothing.");
    if (atEnd) into.scrollTop = into.scrollHeight;
    [after, running] = [log.end, log.running];
  }
}

/** @type {Mount} */
export function mountConsoles(root, signal) {
  const [side, bar, log] = [h("div", "side"), h("div", "bar"), h("pre", { className: "log", tabIndex: 0 })];
  const main = h("div", "column", bar, log);
  let [picked, shown, leave] = ["", "", new AbortController()];

  /** @param {State} state */
  function update(state) {
    const chosen = state.jobs.find((job) => job.id === picked) ?? state.jobs.find((job) => job.running) ?? state.jobs[0];
    if (!chosen) return fill(root, empty("Nothing has run yet", "The output of builds, tests and programs appears here."));
    if (!main.isConnected) fill(root, side, main);
    fill(side, ...state.jobs.map((job) =>
      item(job.id, job === chosen, () => ((picked = job.id), update(state)), job.title || job.id, h("small", "", job.id, job.running && h("span", "good", " · running")))));
    fill(bar, h("b", "grow", chosen.title || chosen.id), button("Stop", () => act("control", { id: chosen.id, action: "stop" }), { className: "danger", disabled: !chosen.running }));
    if (shown === `${chosen.id} ${chosen.running}`) return;
    shown = `${chosen.id} ${chosen.running}`;
    leave.abort();
    follow(log, chosen.id, AbortSignal.any([signal, (leave = new AbortController()).signal])).catch(toast);
  }
  return update;
}
