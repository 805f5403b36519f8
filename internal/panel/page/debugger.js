// A debug session: its source, stack, locals and breakpoints.
import { act, ask, button, card, empty, fill, h, item, look, placeOf } from "./dom.js";
import { showSource } from "./source.js";

/** @param {string} title @param {Value[] | null | undefined} values */
function valueCard(title, values) {
  const rows = (values ?? []).map((v) => h("tr", "", h("th", { title: v.type ?? "" }, v.name), h("td", v.error ? "muted" : "", v.error ?? v.value)));
  return card(title, rows.length > 0 ? h("table", "code", ...rows) : h("p", "muted", "None"));
}

/** @param {Breakpoint[]} breakpoints */
function breakpointCard(breakpoints) {
  const rows = breakpoints.map((b) =>
    h("tr", "",
      h("td", "", h("code", "", b.exception ? `exception ${b.exception}` : b.on_write ? `write to ${b.on_write}` : placeOf(b)), b.condition && ` if ${b.condition} `,
        h("span", { className: "muted", title: b.why ?? "" }, ` ${b.state}`)),
      h("th", "", button("Remove", () => act("debug_break", { action: "remove", target: String(b.id) }), { id: `remove-${b.id}` }))));
  return card("Breakpoints", rows.length > 0 ? h("table", "", ...rows) : h("p", "muted", "Click a line's number to set one."));
}

/** @param {Session} session */
function controls(session) {
  const paused = session.state === "paused";
  /** @param {string} label @param {string} action @param {string} [key] */
  const step = (label, action, key, disabled = !paused) => button(label, () => act("debug_step", { action, session: session.id, wait: 2 }), { key, disabled });
  return [
    session.state === "running" ? step("Pause", "pause", "C", false) : step("Continue", "continue", "C"),
    step("Over", "over", "N"), step("Into", "into", "I"), step("Out", "out", "O"), step("Restart", "restart", undefined, false), step("Stop", "stop", undefined, false),
  ];
}

/** @type {Mount} */
export function mountDebugger(root, signal) {
  const [bar, source, details] = [h("div", "bar"), h("div", { className: "source", tabIndex: 0 }), h("div", "scroll")];
  const whole = h("div", "column", bar, h("div", "beside", source, details));
  let picked = "";

  /** @param {State} state @param {Session} session @param {Breakpoint[]} breakpoints @param {number} [frame] */
  async function showStop(state, session, breakpoints, frame) {
    const of = { session: session.id, wait: 10 };
    /** @type {[Stop, {frames: Frame[]}]} */
    const [stop, stack] = await Promise.all([ask("stop", { id: session.id }, signal), look("debug_inspect", { ...of, show: "stack" }, signal)]);
    const at = stack.frames.find((f) => f.frame === frame) ?? stop;
    /** @type {Value[]} */
    const locals = at.frame === stop.frame ? stop.locals : (await look("debug_inspect", { ...of, frame: at.frame }, signal)).values;
    const frames = stack.frames.map((f) =>
      item(`frame-${f.frame}`, f.frame === at.frame, () => showStop(state, session, breakpoints, f.frame),
        h("code", f.library ? "muted" : "", f.in ?? "unknown"), h("small", "", `${f.library && f.count ? "library frames" : placeOf(f)}${f.count ? ` ×${f.count}` : ""}`)));
    fill(details, stop.message && card(h("b", "bad", stop.reason), h("pre", "", stop.message)), at.stale && h("p", "warning", "This file has changed since the program started."),
      valueCard("Locals", locals), stop.watches && valueCard("Watches", stop.watches), card("Stack", ...frames), breakpointCard(breakpoints));
    const lines = breakpoints.filter((b) => b.path === at.path && b.state !== "disabled").map((b) => b.line);
    const toggle = (/** @type {number} */ line) => act("debug_break", { action: lines.includes(line) ? "remove" : "set", target: `${at.path}:${line}` });
    await showSource(source, at, signal, { lines, toggle });
  }

  /** @param {State} state @param {string[]} topics */
  async function update(state, topics) {
    if (!topics.includes("debugger") && !topics.includes("jobs")) return;
    const session = state.sessions.find((s) => s.id === picked) ?? state.sessions.findLast((s) => s.state === "paused") ?? state.sessions.at(-1);
    /** @type {Breakpoint[]} */
    const breakpoints = (await look("debug_inspect", { show: "breakpoints", session: session?.id }, signal)).breakpoints ?? [];
    if (!session) {
      return fill(root, h("div", "scroll", empty("No program is being debugged", "When an agent starts one, you can follow it here, and step it yourself."), breakpoints.length > 0 && breakpointCard(breakpoints)));
    }
    if (!whole.isConnected) fill(root, whole);
    const choice = h("select", { id: "session", ariaLabel: "Session" }, ...state.sessions.map((s) => h("option", { value: s.id, selected: s === session }, `${s.id}: ${s.title} (${s.state})`)));
    choice.onchange = () => ((picked = choice.value), update(state, ["debugger"]));
    fill(bar, choice, ...controls(session));
    if (session.state === "paused") {
      return showStop(state, session, breakpoints).catch((error) => fill(details, h("p", "muted", error.message))); // it may have moved on
    }
    source.querySelector(".here")?.classList.remove("here");
    if (!source.dataset.place) fill(source, empty(`It is ${session.state}`, "Its source appears at the next stop."));
    fill(details, breakpointCard(breakpoints));
  }
  return update;
}
