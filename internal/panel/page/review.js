// The changes that wait for a person, and those that they have settled.
import { revealed } from "./colour.js";
import { drawDiff } from "./diff.js";
import { act, ask, button, card, clock, count, empty, fill, h, item, placeOf, toast } from "./dom.js";

const narrow = matchMedia("(max-width: 900px)");
/** @type {boolean | undefined} */
let sideBySide;
/** What a person has typed for each pending review. It outlives a visit to another view. @type {Map<number, {texts: Record<number, string>, reason: string}>} */
const drafts = new Map();

/** A click or a key that was meant for the review before must not settle this one. */
const GUARD_MS = 400;

/** @param {Proposal} proposal */
function errors({ checked, caused = [], cured = 0, partial, command }) {
  if (command) return null;
  const fixed = cured > 0 ? `, and ${cured} fixed` : "";
  const unsure = partial && h("p", "warning", `Errors may be missing: ${partial}`);
  if (caused.length === 0) return h("div", "", h("p", checked ? "good" : "muted", checked ? `✓ No new errors${fixed}.` : "No language server has checked this change."), unsure);
  const rows = caused.map((problem) => h("tr", "", h("th", "code", placeOf(problem)), h("td", "", problem.message)));
  return card(h("b", "bad", `This change would cause ${count(caused.length, "error")}${fixed}`), h("table", "", ...rows), unsure);
}

/** @param {Comparison} file @param {"before" | "after"} side */
const changedLines = (file, side) => file.hunks.reduce((sum, hunk) => sum + hunk[side][1] - hunk[side][0], 0);

/** One review, from its files to its buttons. */
class Sheet {
  /** @param {HTMLElement} root @param {Summary} summary @param {Proposal} proposal @param {AbortSignal} signal */
  constructor(root, summary, proposal, signal) {
    this.summary = summary;
    this.proposal = proposal;
    this.signal = signal;
    this.shown = performance.now();
    this.draft = drafts.get(summary.id) ?? { texts: {}, reason: "" };
    this.editing = summary.state === "pending" && Object.keys(this.draft.texts).length > 0;
    this.drawing = new AbortController();
    this.head = h("div", "bar");
    this.body = h("div", { className: "scroll", tabIndex: 0, id: "sheet" });
    this.foot = h("div", "bar");
    if (summary.state === "pending") drafts.set(summary.id, this.draft);
    fill(root, this.head, this.body, this.foot);
    narrow.addEventListener("change", () => this.draw(), { signal });
  }

  async draw() {
    const { summary, proposal } = this;
    const split = sideBySide ?? !narrow.matches;
    const toggle = () => ((sideBySide = !split), this.draw());
    fill(this.head,
      h("div", "grow", h("h2", "", ...revealed(summary.title)), h("span", "muted", `Review ${summary.id} from ${summary.client}, ${clock(summary.began)}`)),
      proposal.files.length > 0 && button(split ? "Inline" : "Side by side", toggle, { id: "layout", key: "S" }));
    this.drawing.abort();
    const signal = AbortSignal.any([this.signal, (this.drawing = new AbortController()).signal]);
    const command = proposal.command?.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word))).join(" ");
    this.body.ariaBusy = "true";
    fill(this.body, errors(proposal), command && card(`It would run this in ${proposal.dir === "." ? "the workspace" : proposal.dir}`, h("pre", "", ...revealed(command))));
    for (const [index, file] of proposal.files.entries()) {
      if (signal.aborted) return;
      const content = h("div", "");
      const what = file.from ? `moved from ${file.from}` : file.action === "changed" ? "" : file.action;
      const title = [h("b", "code", ...revealed(file.path)), h("span", "muted grow", what), h("span", "good", `+${changedLines(file, "after")}`), h("span", "bad", `−${changedLines(file, "before")}`)];
      this.body.append(Object.assign(card(title, this.editing && file.editable ? this.editor(file, index) : content), { className: "card file" }));
      await drawDiff(content, file, (proposal.caused ?? []).filter((problem) => problem.path === file.path), split, signal);
    }
    this.body.ariaBusy = "false";
  }

  /** @param {Comparison} file @param {number} index */
  editor(file, index) {
    const box = h("textarea", { value: this.draft.texts[index] ?? file.after, spellcheck: false, ariaLabel: `The new text of ${file.path}` });
    box.oninput = () => (this.draft.texts[index] = box.value);
    const start = file.after.split("\n", file.hunks[0]?.after[0] ?? 0).reduce((sum, line) => sum + line.length + 1, 0);
    box.setSelectionRange(start, start);
    return box;
  }

  /** @param {boolean} accept */
  decide(accept) {
    if (performance.now() - this.shown < GUARD_MS) return;
    return ask("decide", { id: this.summary.id, accept, reason: this.draft.reason, texts: accept ? this.draft.texts : {} });
  }

  async toggleEditing() {
    if (this.editing && Object.keys(this.draft.texts).length > 0 && !confirm("Discard your edits?")) return;
    [this.editing, this.draft.texts] = [!this.editing, {}];
    this.offer();
    await this.draw();
    this.body.querySelector("textarea")?.focus();
  }

  offer() {
    const reason = h("input", { type: "text", id: "reason", value: this.draft.reason, placeholder: "Why not? The agent is told.", ariaLabel: "Reason for rejecting", ariaKeyShortcuts: "R" });
    reason.oninput = () => (this.draft.reason = reason.value);
    reason.onkeydown = (key) => void (key.key === "Enter" && !key.isComposing && !key.ctrlKey && !key.metaKey && this.decide(false)?.catch(toast));
    const accept = button("Accept", () => this.decide(true), { className: "primary", key: "A", disabled: true });
    setTimeout(() => (accept.disabled = false), this.shown + GUARD_MS + 10 - performance.now());
    fill(this.foot, accept,
      this.proposal.files.some((file) => file.editable) && button(this.editing ? "Discard edits" : "Edit", () => this.toggleEditing(), { id: "edit", key: "E" }),
      reason, button("Reject", () => this.decide(false), { className: "danger" }));
  }

  /** @param {Summary} summary as it now is @param {State} state */
  conclude({ state: outcome, reason, edit }, state) {
    const undone = state.edits.find((one) => one.id === edit)?.state === "undone";
    const words = outcome === "accepted" ? `Accepted${edit ? ` as ${edit}` : ""}${undone ? ", and undone" : ""}.` : `${outcome === "failed" ? "Not made" : "Rejected"}${reason ? `: ${reason}` : "."}`;
    fill(this.foot, h("span", `grow ${outcome}`, words), edit && undoButton(edit, undone, "undo"));
  }
}

/** @param {string} edit @param {boolean} undone @param {string} id */
const undoButton = (edit, undone, id) =>
  button(undone ? "Redo" : "Undo", () => act("changes", { action: undone ? "redo" : "undo", id: edit }).then((answer) => toast(answer.split("\n")[0])), { id });

/** @param {State} state */
function idle(state) {
  const rows = state.edits.map(({ id, state: phase, files }) =>
    h("tr", "", h("th", "", id), h("td", "code", (files ?? []).map((file) => file.path).join(", ")), h("th", "", undoButton(id, phase === "undone", `undo-${id}`))));
  return h("div", "scroll",
    empty("Nothing waits for you", state.review ? "Each change that an agent proposes appears here before it is written." : "Review is off, so agents write at once. Turn it on above."),
    rows.length > 0 && card("Latest edits", h("table", "", ...rows)));
}

/** @type {Mount} */
export function mountReview(root, signal) {
  const [side, main] = [h("div", "side"), h("div", "column")];
  fill(root, side, main);
  /** @type {Sheet | undefined} */
  let sheet;
  let [picked, leave] = [0, new AbortController()];

  /** @param {State} state */
  async function update(state) {
    const pending = state.reviews.filter((review) => review.state === "pending");
    const settled = state.reviews.filter((review) => review.state !== "pending").reverse();
    for (const review of settled) drafts.delete(review.id);
    let chosen = state.reviews.find((review) => review.id === (picked || sheet?.summary.id));
    if (sheet?.summary.state === "pending" && chosen?.id === sheet.summary.id && chosen.state !== "pending") picked = 0;
    if (!chosen || (!picked && chosen.state !== "pending")) chosen = pending[0] ?? chosen;

    const entry = (/** @type {Summary} */ review) =>
      item(`review-${review.id}`, review === chosen, () => ((picked = review.id), update(state)), review.paths.join(", ") || review.title,
        h("small", "", h("span", review.state, review.state), ` · ${review.client} · ${clock(review.began)}`));
    side.hidden = state.reviews.length === 0;
    fill(side, pending.length > 0 && h("h3", "", "Waiting"), ...pending.map(entry), settled.length > 0 && h("h3", "", "Settled"), ...settled.map(entry));
    if (!chosen) {
      sheet = undefined;
      return fill(main, idle(state));
    }
    if (sheet?.summary.id !== chosen.id || (sheet.summary.state === "pending") !== (chosen.state === "pending")) {
      leave.abort();
      const life = AbortSignal.any([signal, (leave = new AbortController()).signal]);
      sheet = new Sheet(main, chosen, await ask("review", { id: chosen.id }, life), life);
      if (chosen.state === "pending") sheet.offer();
      sheet.draw().catch(toast);
    }
    if (chosen.state !== "pending") sheet.conclude(chosen, state);
  }
  return update;
}
