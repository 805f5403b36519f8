// Reads a document as a tree of what a person can see or use.
/* global ABSORBING, CONTROLS, childrenOf, explicitName, isShown, parentOf, roleOf, squeeze, statesOf, valueIn */
/* exported DOCUMENT, focused, hits, keyOf, nodeOf, shadowRoots, tree */

/**
 * @typedef {object} Told One element, with the short names that web/tree.go reads.
 * @property {number} k Key.
 * @property {string} r Role.
 * @property {string} [n] Name.
 * @property {string} [v] Value.
 * @property {string} [i] Id.
 * @property {string[]} [s] States.
 * @property {number[]} b Box.
 * @property {number} [m] A bit for each selector that matches.
 * @property {string[]} [l] Colour and background.
 * @property {number[]} [o] Where the content of a frame begins.
 * @property {Told[]} [c] Children.
 */
/** @typedef {{left: number, top: number, right: number, bottom: number}} Edges */
/** @typedef {{told: Told[], open: boolean, gap: boolean}} Line Siblings, the last of which may be a text that goes on. */
/** @typedef {{shown: Edges, uncut: Edges, pointer: boolean, background: string, depth: number}} Around */

const LONGEST_TEXT = 20000;
const DEEPEST = 400;
const DOCUMENT = Math.random().toString(36).slice(2, 8);

/** @type {WeakMap<Node, number>} */
const keys = new WeakMap();
/** @type {Map<number, WeakRef<Node>>} */
const nodes = new Map();
/** @type {Set<ShadowRoot>} Those of the latest tree. */
const shadowRoots = new Set();
let lastKey = 0;

/** @param {Node} node */
function keyOf(node) {
  if (!keys.has(node)) {
    keys.set(node, ++lastKey);
    nodes.set(lastKey, new WeakRef(node));
  }
  return Number(keys.get(node));
}

/** @param {string} key Its document and its number. @returns {Node} */
function nodeOf(key) {
  const [of, number] = key.split(".");
  const node = of === DOCUMENT ? nodes.get(Number(number))?.deref() : undefined;
  if (!node?.isConnected) throw { unready: "is gone" };
  return node;
}

/** @returns {Element | null} */
function focused() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

/** @param {Element} element @param {number} x @param {number} y @returns {Element | true | null} True, or what is in its way. */
function hits(element, x, y) {
  let top = document.elementFromPoint(x, y);
  for (let inner; (inner = top?.shadowRoot?.elementFromPoint(x, y)) && inner !== top; ) top = inner;
  for (let node = /** @type {Node | null} */ (top); node; node = parentOf(node)) {
    if (node === element || (node instanceof HTMLLabelElement && node.control === element)) return true;
  }
  // Text that is slotted into a control is hit as its host.
  return (top?.shadowRoot?.contains(element) && Boolean(element.querySelector("slot"))) || top;
}

/** @param {Edges} a @param {Edges} b @returns {Edges} */
const overlap = (a, b) => ({
  left: Math.max(a.left, b.left), top: Math.max(a.top, b.top), right: Math.min(a.right, b.right), bottom: Math.min(a.bottom, b.bottom),
});

/** @param {DOMRect} box */
const numbers = (box) => [box.x, box.y, box.width, box.height].map(Math.round);

/** @param {string} colour */
function hex(colour) {
  const parts = /^rgba?\((\d+), (\d+), (\d+)(?:, ([\d.]+))?\)$/.exec(colour);
  const bytes = parts && [...parts.slice(1, 4).map(Number), ...(parts[4] ? [Math.round(255 * Number(parts[4]))] : [])];
  return bytes ? `#${bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("")}` : colour;
}

/** @param {Told[]} list @returns {string} The text of some elements, without that of the fields among them. */
const textOf = (list) =>
  squeeze(list.map((t) => (t.r === "generic" || !t.n || t.r === "frame" ? textOf(t.c ?? []) : t.v === undefined ? t.n : "")).join(" "));

/** @param {Told[]} list @returns {Told[]} What is left of them once their text has become a name. */
const withoutText = (list) =>
  list.filter((t) => {
    if (t.r === "generic" && t.c) [t.n, t.c] = [textOf(t.c), withoutText(t.c)];
    return t.m || (t.r !== "text" && t.r !== "img" && t.r !== "heading");
  });

/** @param {Told[]} list @returns {boolean} */
const isPlain = (list) => list.every((t) => t.r === "text" || t.r === "img" || (t.r === "generic" && isPlain(t.c ?? [])));

/**
 * @param {string[]} selectors
 * @param {boolean} colours
 * @param {number} most Elements, after which the rest are only counted.
 */
function tree(selectors, colours, most) {
  for (const selector of selectors) document.createDocumentFragment().querySelector(selector); // which throws if it is not valid
  for (const [key, node] of nodes) if (!node.deref()) nodes.delete(key);
  shadowRoots.clear();
  const [focus, range] = [focused(), document.createRange()];
  const screen = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const everywhere = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
  let [read, unread] = [0, 0];

  /** @param {DOMRect} box @param {Around} around @returns {string[]} */
  function placement(box, { shown, uncut }) {
    const [seen, left] = [overlap(box, shown), overlap(box, uncut)];
    if (left.right - left.left < box.width - 1 || left.bottom - left.top < box.height - 1) return ["clipped"];
    return seen.right < seen.left || seen.bottom < seen.top || (box.height > 0 && seen.bottom === seen.top) ? ["offscreen"] : [];
  }

  /** @param {Text} node @param {CSSStyleDeclaration} style @param {Around} around @param {Line} line */
  function addText(node, style, around, line) {
    const last = line.told.at(-1);
    if (!/\S/.test(node.data)) {
      line.gap ||= node.data !== "";
    } else if (line.open && last && Number(last.n?.length) < LONGEST_TEXT) {
      last.n += (line.gap ? " " : "") + node.data.slice(0, LONGEST_TEXT);
      line.gap = false;
    } else {
      range.selectNodeContents(node);
      const box = range.getBoundingClientRect();
      if (box.width + box.height === 0) return;
      const l = colours ? [hex(style.color), around.background] : undefined;
      line.told.push({ k: keyOf(node), r: "text", n: node.data.slice(0, LONGEST_TEXT), b: numbers(box), s: placement(box, around), l });
      [line.open, line.gap] = [true, false];
    }
  }

  /** @param {Element} element @param {CSSStyleDeclaration} style @param {Around} around @param {Line} line */
  function addChildren(element, style, around, line) {
    if (element.shadowRoot) shadowRoots.add(element.shadowRoot);
    const hidesText = style.visibility !== "visible" || (element instanceof HTMLDetailsElement && !element.open);
    for (const child of childrenOf(element)) {
      if (child instanceof Element) add(child, around, line);
      else if (child instanceof Text && !hidesText) addText(child, style, around, line);
    }
  }

  /** @param {Element} element @param {CSSStyleDeclaration} style @param {Around} around @returns {Told[]} */
  function contentOf(element, style, around) {
    const line = { told: /** @type {Told[]} */ ([]), open: false, gap: false };
    addChildren(element, style, around, line);
    for (const told of line.told) if (told.r === "text") told.n = squeeze(told.n ?? "");
    return line.told;
  }

  /** @param {Element} element @param {CSSStyleDeclaration} style @param {Around} outer @returns {Around} */
  function inside(element, style, outer) {
    const around = { ...outer, pointer: style.cursor === "pointer", depth: outer.depth + 1 };
    if (colours && style.backgroundColor !== "rgba(0, 0, 0, 0)") around.background = hex(style.backgroundColor);
    if (style.overflow !== "visible" && element !== document.body && element !== document.documentElement && style.display !== "contents") {
      const box = element.getBoundingClientRect();
      around.shown = overlap(around.shown, box);
      around.uncut = /auto|scroll/.test(style.overflow) ? everywhere : overlap(around.uncut, box);
    }
    return around;
  }

  /** A row is one line, unless it lays out a page. @param {Element} row @param {Told} told @param {Around} around */
  function addCells(row, told, around) {
    const LONGEST_ROW = 400;
    /** @type {string[]} */
    const cells = [];
    /** @type {Told[]} */
    const inner = [];
    for (const cell of childrenOf(row)) {
      if (!(cell instanceof Element)) continue;
      if (cell.childElementCount === 0 && !cell.id && !cell.shadowRoot && selectors.length === 0 && !cell.hasAttribute("onclick")) {
        if (isShown(cell)) cells.push(squeeze(cell.textContent ?? ""));
        continue;
      }
      const line = { told: /** @type {Told[]} */ ([]), open: false, gap: false };
      add(cell, around, line);
      cells.push(textOf(line.told));
      inner.push(...line.told);
    }
    const name = cells.join(" | ").replace(/^( \| )+|( \| )+$/g, "");
    if (name.length > LONGEST_ROW || row.querySelector("table")) told.c = contentOf(row, getComputedStyle(row), around);
    else [told.n, told.c] = [name, withoutText(inner)];
  }

  /** @param {Element} element @param {Told} told @param {CSSStyleDeclaration} style @param {Around} around */
  function fill(element, told, style, around) {
    if (told.r === "row") return addCells(element, told, around);
    if (told.r === "frame") {
      const [x, y] = [element.clientLeft + parseFloat(style.paddingLeft), element.clientTop + parseFloat(style.paddingTop)];
      told.o = [Math.round(told.b[0] + x), Math.round(told.b[1] + y)];
    } else if (element instanceof HTMLSelectElement) {
      told.c = [...element.options].map((option) => ({
        k: keyOf(option), r: "option", n: option.label, b: told.b, s: told.r === "listbox" || option.disabled ? statesOf(option) : undefined,
      }));
    } else if (told.r !== "textbox" && (element.localName !== "svg" || !told.n)) {
      told.c = contentOf(element, style, around);
    }
    const content = told.c ?? [];
    const short = () => isPlain(content) && textOf(content).length < 300;
    if (ABSORBING.has(told.r) || (["listitem", "clickable", "status", "alert"].includes(told.r) && !told.n && short())) {
      const nested = content.filter((t) => t.r === "group" || t.r === "menu");
      told.n ||= textOf(content.filter((t) => !nested.includes(t)));
      told.c = withoutText(content);
    }
    if (told.r !== "generic") told.n ||= squeeze(element.getAttribute("title") ?? "");
  }

  /** @param {Element} element @param {Around} outer @param {Line} line */
  function add(element, outer, line) {
    if (++read > most || outer.depth > DEEPEST) return void (unread += 1 + element.getElementsByTagName("*").length);
    const style = getComputedStyle(element);
    const { display } = style;
    const uploads = element instanceof HTMLInputElement && element.type === "file";
    if (!uploads && display !== "contents" && (!element.checkVisibility() || element.getAttribute("aria-hidden") === "true")) return;
    if (style.position === "fixed" || element.matches(":modal, :popover-open")) outer = { ...outer, shown: screen, uncut: everywhere };
    else if (style.position === "absolute") outer = { ...outer, uncut: everywhere };

    // A label whose box is hidden is what a person ticks.
    const stands = element instanceof HTMLLabelElement && element.control?.matches("[type=checkbox], [type=radio]") && !isShown(element.control);
    const control = (stands && element.control) || element;
    const around = inside(element, style, outer);
    let role = style.visibility === "visible" || uploads ? roleOf(control) : "";
    const invites = (around.pointer && !outer.pointer) || element.hasAttribute("onclick") || element.getAttribute("draggable") === "true";
    if (!role && invites && element.localName !== "label" && element !== document.body && style.visibility === "visible") role = "clickable";
    const id = element.getAttribute("id") || element.getAttribute("data-testid") || undefined;
    const m = selectors.reduce((bits, selector, i) => (element.matches(selector) ? bits | (1 << i) : bits), 0) || undefined;
    const inline = (display === "inline" || display === "contents") && element.localName !== "br";

    if (!role && ((!id && !m) || (inline && element.childElementCount === 0 && !element.shadowRoot))) {
      if (id || m) {
        const mark = { k: keyOf(element), r: "generic", n: squeeze(element.textContent ?? ""), i: id, m, b: numbers(element.getBoundingClientRect()) };
        line.told.splice(line.open ? -1 : line.told.length, 0, mark);
      }
      const breaks = !inline && !display.startsWith("inline") && element.localName !== "br";
      [line.open, line.gap] = [line.open && !breaks, line.gap || !inline];
      addChildren(element, style, around, line);
      [line.open, line.gap] = [line.open && !breaks, line.gap || !inline];
      return;
    }

    const box = element.getBoundingClientRect();
    /** @type {Told} */
    const told = { k: keyOf(element), r: role || "generic", i: id, m, b: numbers(box), s: placement(box, outer) };
    if (colours) told.l = [hex(style.color), around.background];
    if (role && (role !== "row" || element.hasAttributes())) {
      told.n = explicitName(control);
      const value = valueIn(control, role).slice(0, LONGEST_TEXT);
      if (value || control.matches("input:not([type=button], [type=submit]), select, textarea")) told.v = value;
      told.s = [...statesOf(control), ...(control === focus && role !== "frame" ? ["focused"] : []), ...(told.s ?? [])];
    }
    fill(element, told, style, around);
    if (uploads && !isShown(element)) told.s = ["hidden"];
    else if (CONTROLS.has(role) && !told.s?.includes("offscreen") && !told.s?.includes("clipped")) {
      const seen = overlap(element.getClientRects()[0] ?? box, outer.shown);
      const cuts = style.overflowX !== "visible" && told.v === undefined && element.scrollWidth > element.clientWidth + 1;
      if (cuts) told.s?.push("clipped");
      else if (box.width > 1 && hits(element, (seen.left + seen.right) / 2, (seen.top + seen.bottom) / 2) !== true) told.s?.push("covered");
    }
    if (told.s?.length === 0) delete told.s;
    if (told.c?.length === 0) delete told.c;
    line.told.push(told);
    line.open = false;
  }

  const top = document.documentElement;
  const around = { shown: screen, uncut: everywhere, pointer: false, background: "#ffffff", depth: 0 };
  const line = { told: /** @type {Told[]} */ ([]), open: false, gap: false };
  if (top) add(top, around, line);
  for (const told of line.told) if (told.r === "text") told.n = squeeze(told.n ?? "");
  const failed = /^(chrome-error:|about:\w*error)/.test(document.documentURI); // the browser shows a page of its own instead
  return { failed, document: DOCUMENT, title: document.title, url: location.href, children: line.told, unread };
}
