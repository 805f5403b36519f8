// The frame around the views: the switches, the tabs, the keys, and the events that keep all current.
import { mountActivity } from "./activity.js";
import { mountConsoles } from "./consoles.js";
import { mountDebugger } from "./debugger.js";
import { ask, button, fill, h, openFile, toast } from "./dom.js";
import { mountErrors, mountScreenshot, mountTests } from "./results.js";
import { mountReview } from "./review.js";
import { mountFile } from "./source.js";
import { mountTraces } from "./traces.js";

/** @param {State} state */
const waiting = (state) => state.reviews.filter((review) => review.state === "pending").length;

/** @type {{name: string, mount: Mount, badge?: (state: State) => number}[]} */
const views = [
  { name: "Review", mount: mountReview, badge: waiting },
  { name: "Debugger", mount: mountDebugger, badge: (state) => state.sessions.filter((session) => session.state === "paused").length },
  { name: "Traces", mount: mountTraces },
  { name: "Errors", mount: mountErrors },
  { name: "Tests", mount: mountTests },
  { name: "Consoles", mount: mountConsoles, badge: (state) => state.jobs.filter((job) => job.running && job.id.startsWith("program")).length },
  { name: "Screenshot", mount: mountScreenshot },
  { name: "Activity", mount: mountActivity },
];
const everything = ["calls", "debugger", "edits", "jobs", "reviews", "switches"];

const element = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const current = () => (location.hash.startsWith("#file/") ? undefined : (views.find((view) => `#${view.name.toLowerCase()}` === location.hash) ?? views[0]));

let leave = new AbortController();
/** @type {ReturnType<Mount>} */
let update;
/** @type {Set<string>} */
const due = new Set();
let refreshing = false;

/** @param {State} state */
function frame(state) {
  const folder = state.workspace.split(/[/\\]/).at(-1);
  document.title = `${waiting(state) ? `(${waiting(state)}) ` : ""}${folder} · Vise`;
  Object.assign(element("workspace"), { textContent: folder, title: state.workspace });
  [element("run-switch").checked, element("review-switch").checked] = [state.run, state.review];
  fill(element("tabs"), ...views.map((view, i) => {
    const badge = view.badge?.(state);
    return h("a", { id: `tab-${i}`, href: `#${view.name.toLowerCase()}`, title: `Key ${i + 1}`, ariaKeyShortcuts: String(i + 1), ariaCurrent: view === current() ? "page" : null },
      view.name, !!badge && h("span", "badge", String(badge)));
  }));
  fill(element("documents"), ...state.documents.map((place, i) => {
    const active = i === state.documents.length - 1;
    return button(active ? `${place.path}:${place.line}` : place.path, () => openFile(place), { id: `document-${i}`, title: active ? "The active document" : "An open document", ariaPressed: String(active) });
  }));
}

/** Reads the state again. What changes meanwhile is read once, afterwards. @param {string[]} topics */
async function refresh(topics) {
  for (const topic of topics) due.add(topic);
  if (refreshing) return;
  for (refreshing = true; due.size > 0; ) {
    const changed = [...due];
    due.clear();
    try {
      /** @type {State} */
      const state = await ask("state");
      frame(state);
      if (changed.includes("opened")) openFile(state.opened);
      await update(state, changed);
    } catch (error) {
      toast(error);
    }
  }
  refreshing = false;
}

function show() {
  leave.abort();
  const root = h("main", { id: "view" }); // a new one, which the last view's late answers cannot reach
  element("view").replaceWith(root);
  update = (current()?.mount ?? mountFile)(root, (leave = new AbortController()).signal);
  return refresh(everything);
}

/** @param {KeyboardEvent} press */
function onKey(press) {
  const target = /** @type {HTMLElement} */ (press.target);
  const typing = target.matches("textarea, select, input[type=text]");
  if (typing && press.key === "Escape") return target.blur();
  const key = press.key === "Enter" && (press.ctrlKey || press.metaKey) && target.matches("textarea") ? "A" : typing || press.ctrlKey || press.metaKey || press.altKey ? "" : press.key.toUpperCase();
  const control = key && !(press.repeat && key === "A") && document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  if (control instanceof HTMLElement) {
    press.preventDefault();
    if (control instanceof HTMLInputElement) control.focus();
    else control.click();
  }
}

for (const name of ["run", "review"]) {
  const box = element(`${name}-switch`);
  box.onchange = () => ask("switch", { [name]: box.checked }).catch(toast);
}
element("halt").onclick = () => ask("halt").then(() => toast("All has been stopped."), toast);
addEventListener("hashchange", show);
addEventListener("keydown", onKey);

const events = new EventSource("api/events");
events.onopen = () => ((element("offline").hidden = true), refresh(everything));
events.onerror = () => (element("offline").hidden = false);
events.onmessage = (/** @type {MessageEvent<string>} */ message) => refresh(JSON.parse(message.data) ?? []);
show();
