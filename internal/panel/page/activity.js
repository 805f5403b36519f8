// The counts, and the timeline of calls.
import { ask, card, clock, count, empty, fill, h } from "./dom.js";
import { tile } from "./results.js";

const BYTES_PER_TOKEN = 4;
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {Activity} activity */
function tiles({ accepted, rejected, inspecting, driving, bytes, usage }) {
  const cached = usage.cache_creation_input_tokens + usage.cache_read_input_tokens;
  const unpriced = usage.unpriced > 0 ? `, without ${count(usage.unpriced, "response")} of unknown price` : "";
  return h("div", "tiles",
    tile("Accepted / rejected", `${accepted} / ${rejected}`),
    tile("Inspecting / driving", `${inspecting} / ${driving}`, "Calls that read, and all others"),
    tile("Tokens in Vise's answers", `≈ ${brief.format(Math.round(bytes / BYTES_PER_TOKEN))}`, "Estimated from their size"),
    usage.sessions === 0
      ? tile("The client's tokens and cost", "Unknown", "No hook has named a transcript")
      : tile("Tokens in / out", `${brief.format(usage.input_tokens + cached)} / ${brief.format(usage.output_tokens)}`, `From the transcript; ${brief.format(cached)} cached`),
    usage.sessions > 0 && tile("Cost", usage.dollars === 0 && unpriced ? "Unknown" : `≈ $${usage.dollars.toFixed(2)}`, `Estimated at list prices${unpriced}`));
}

/** @type {Mount} */
export function mountActivity(root, signal) {
  const main = h("div", "scroll");
  /** @type {Set<number>} */
  const opened = new Set();
  let client = "";
  fill(root, main);

  /** @param {Activity["calls"][number]} call */
  function entry(call) {
    const took = call.running ? "running" : call.ms < 1000 ? `${call.ms} ms` : `${(call.ms / 1000).toFixed(1)} s`;
    const summary = h("summary", { id: `call-${call.number}` },
      h("span", "muted", clock(call.began)), !client && h("span", "call", call.client), h("code", `grow ${call.failed ? "bad" : ""}`, call.title), h("span", call.running ? "pending" : "muted", took));
    const details = h("details", { open: opened.has(call.number) }, summary, h("pre", "", call.answer));
    details.ontoggle = () => (details.open ? opened.add(call.number) : opened.delete(call.number));
    return details;
  }

  async function update() {
    /** @type {Activity} */
    const activity = await ask("activity", {}, signal);
    const choice = h("select", { id: "client", ariaLabel: "Client" }, h("option", { value: "" }, "All clients"),
      ...[...new Set(activity.calls.map((call) => call.client))].map((name) => h("option", { value: name, selected: name === client }, name)));
    choice.onchange = () => ((client = choice.value), update());
    const calls = activity.calls.filter((call) => !client || call.client === client);
    fill(main, tiles(activity), calls.length > 0 ? card([h("b", "grow", "Calls, newest first"), choice], ...calls.map(entry)) : empty("No calls yet", "Each call of a tool appears here."));
  }
  return update;
}
