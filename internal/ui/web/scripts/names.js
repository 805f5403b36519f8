// The role, name, value and states of an element. The scripts of this folder that are not timers.js run as one, in a
// world of Vise's own, whose prototypes the page cannot change.
/* exported ABSORBING, CONTROLS, childrenOf, explicitName, isShown, parentOf, roleOf, squeeze, statesOf, valueIn */

/** @param {string} words */
const setOf = (words) => new Set(words.split(" "));

/** @type {Record<string, string>} */
const ROLES = {
  article: "article", aside: "complementary", button: "button", canvas: "canvas", details: "group", dialog: "dialog",
  fieldset: "group", form: "form", frame: "frame", iframe: "frame", img: "img", li: "listitem", main: "main", menu: "list",
  meter: "meter", nav: "navigation", ol: "list", option: "option", output: "status", progress: "progressbar", search: "search",
  summary: "button", svg: "img", table: "table", textarea: "textbox", tr: "row", ul: "list", video: "video", audio: "audio",
  h1: "heading", h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading",
};

/** @type {Record<string, string>} */
const INPUTS = {
  button: "button", checkbox: "checkbox", file: "file", image: "button", number: "spinbutton", radio: "radio", range: "slider",
  reset: "button", search: "searchbox", submit: "button",
};

/** Roles that add nothing to a tree in which a row is one line. */
const UNTOLD = setOf("none presentation generic cell gridcell columnheader rowheader rowgroup paragraph separator document text");

/** Roles whose text is their name. */
const ABSORBING = setOf("button link heading tab option menuitem menuitemcheckbox menuitemradio checkbox radio switch treeitem tooltip");

/** Roles that a person acts on. */
const CONTROLS = setOf(
  "button link tab option menuitem menuitemcheckbox menuitemradio checkbox radio switch treeitem textbox searchbox combobox listbox slider spinbutton file clickable",
);

/** @param {string} text */
const squeeze = (text) => text.replace(/\s+/g, " ").trim();

/** @param {Node} node @returns {Iterable<Node>} Its children as they are rendered, through shadow roots and slots. */
function childrenOf(node) {
  const slotted = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  return slotted.length > 0 ? slotted : ((node instanceof Element && node.shadowRoot) || node).childNodes;
}

/** @param {Node} node @returns {Node | null} */
function parentOf(node) {
  const slot = node instanceof Element || node instanceof Text ? node.assignedSlot : null;
  return slot ?? (node instanceof ShadowRoot ? node.host : node.parentNode);
}

/** @param {Element} element */
const isShown = (element) => element.checkVisibility({ visibilityProperty: true });

/** @param {Element} element @returns {string} Its role, or "". */
function roleOf(element) {
  const given = element.getAttribute("role")?.trim().split(/\s+/)[0].toLowerCase();
  if (element.localName === "iframe") return "frame";
  if (given) return UNTOLD.has(given) ? "" : given === "image" ? "img" : given;
  if (element instanceof HTMLInputElement) return INPUTS[element.type] ?? "textbox";
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if (element instanceof HTMLElement && element.hasAttribute("contenteditable") && element.isContentEditable) return "textbox";
  if (element.localName === "a") return element.hasAttribute("href") ? "link" : "";
  if (element.localName === "section") return element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby") ? "region" : "";
  return ROLES[element.localName] ?? "";
}

/** @param {Node} node @param {Node} [except] @returns {string} The text of a label, which may be hidden. */
function wordsOf(node, except) {
  if (node instanceof Text) return node.data;
  if (node === except || !(node instanceof Element) || ["script", "style", "select", "textarea"].includes(node.localName)) return "";
  if (node.getAttribute("aria-hidden") === "true" && except) return "";
  return node.getAttribute("aria-label") ?? node.getAttribute("alt") ?? [...childrenOf(node)].map((child) => wordsOf(child, except)).join("");
}

/** @param {Element} element @returns {string} The name that it has apart from its content. */
function explicitName(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const sources = (element.getAttribute("aria-labelledby") ?? "").split(/\s+/).flatMap((id) => (id && root.getElementById(id)) || []);
  const named = squeeze(sources.map((source) => wordsOf(source)).join(" ")) || squeeze(element.getAttribute("aria-label") ?? "");
  if (named) return named;
  if (element instanceof HTMLInputElement && INPUTS[element.type] === "button") {
    return element.value || element.alt || { submit: "Submit", reset: "Reset" }[element.type] || "";
  }
  if ("labels" in element && element.labels instanceof NodeList && element.localName !== "button") {
    return squeeze([...element.labels].map((label) => wordsOf(label, element)).join(" ")) || element.getAttribute("placeholder") || "";
  }
  const caption = { fieldset: "legend", table: "caption", svg: "title" }[element.localName];
  const captioned = caption && [...element.children].find((child) => child.localName === caption);
  return squeeze(captioned ? wordsOf(captioned) : (element.getAttribute("alt") ?? (element instanceof HTMLOptionElement ? element.label : "")));
}

/** @param {Element} element @param {string} role @returns {string} */
function valueIn(element, role) {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map((option) => option.label).join(", ");
  if (element instanceof HTMLInputElement) {
    if (element.type === "file") return [...(element.files ?? [])].map((file) => file.name).join(", ");
    if (element.type === "password") return "•".repeat(Math.min(element.value.length, 20));
    return ["button", "checkbox", "radio"].includes(INPUTS[element.type]) ? "" : element.value;
  }
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) return String(element.value);
  if (role === "textbox" && element instanceof HTMLElement) return element.innerText.trim();
  return element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow") ?? "";
}

/** @param {Element} element @returns {string[]} */
function statesOf(element) {
  /** @param {string} name */
  const aria = (name) => element.getAttribute(`aria-${name}`);
  const opener = element.localName === "summary" ? String(element.parentElement?.hasAttribute("open")) : aria("expanded");
  const box = element instanceof HTMLInputElement && ["checkbox", "radio"].includes(element.type) ? element : undefined;
  const states = {
    checked: box ? box.checked && !box.indeterminate : aria("checked") === "true",
    mixed: box ? box.indeterminate : aria("checked") === "mixed",
    pressed: aria("pressed") === "true",
    selected: element instanceof HTMLOptionElement ? element.selected : aria("selected") === "true",
    current: ![null, "false"].includes(aria("current")),
    expanded: opener === "true",
    collapsed: opener === "false",
    disabled: element.matches(":disabled") || aria("disabled") === "true",
    readonly: element.hasAttribute("readonly") || aria("readonly") === "true",
    required: element.hasAttribute("required") || aria("required") === "true",
    invalid: aria("invalid") === "true" || element.matches(":user-invalid"),
    busy: aria("busy") === "true",
    modal: element.matches(":modal") || aria("modal") === "true",
  };
  return Object.entries(states).flatMap(([state, holds]) => (holds ? state : []));
}
