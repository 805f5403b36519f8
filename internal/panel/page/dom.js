// What every view builds with. Text only ever enters the page as text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<NoInfer<HTMLElementTagNameMap[Tag]>>} properties or only its classes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  for (const child of children) if (child) element.append(child);
  return element;
}

/** Replaces an element's children, and leaves the focus on the one of the same id. @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) ? document.activeElement?.id : "";
  element.replaceChildren(h("div", "", ...children));
  element.firstElementChild?.replaceWith(...element.firstElementChild.childNodes);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @param {string} route @param {object} args @param {AbortSignal} [signal] @returns {Promise<any>} */
export async function ask(route, args = {}, signal) {
  const response = await fetch(`api/${route}`, { method: "POST", body: JSON.stringify(args), signal });
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}

/** Gives the data of a tool that only reads. @param {string} tool @param {object} args @param {AbortSignal} [signal] */
export const look = (tool, args, signal) => ask("look", { tool, args: { ...args, budget: 1 << 20 } }, signal);

/** Calls a tool as the person. @param {string} tool @param {object} args @returns {Promise<string>} */
export const act = (tool, args) => ask("act", { tool, args });

let fading = 0;

/** @param {unknown} news */
export function toast(news) {
  if (news instanceof DOMException && news.name === "AbortError") return;
  const element = /** @type {HTMLElement} */ (document.getElementById("toast"));
  element.textContent = news instanceof Error ? news.message : String(news);
  clearTimeout(fading);
  fading = window.setTimeout(() => (element.textContent = ""), 6000);
}

/**
 * @param {string} label
 * @param {() => unknown} action whose failure is shown
 * @param {Partial<HTMLButtonElement> & {key?: string}} options key is pressed in its place
 */
export function button(label, action, { key, ...properties } = {}) {
  const element = h("button", { id: `do-${label}`, ...properties }, label, key && h("kbd", { ariaHidden: "true" }, key));
  element.onclick = () => Promise.resolve().then(action).catch(toast);
  if (key) element.ariaKeyShortcuts = key;
  return element;
}

/** An entry of a list that can be chosen. @param {string} id @param {boolean} chosen @param {() => unknown} choose @param {...Child} children */
export function item(id, chosen, choose, ...children) {
  const element = button("", choose, { id, className: "item", ariaCurrent: String(chosen) });
  element.append(h("span", "", ...children));
  return element;
}

/** @param {Child | Child[]} title @param {...Child} children */
export const card = (title, ...children) => h("section", "card", h("h3", "", ...[title].flat()), ...children);

/** @param {string} title @param {string} hint */
export const empty = (title, hint) => h("div", "empty", h("h2", "", title), h("p", "", hint));

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @param {Place} place */
export const placeOf = (place) => (place.line ? `${place.path}:${place.line}` : place.path);

/** @param {string} time */
export const clock = (time) => new Date(time).toLocaleTimeString([], { hour12: false });

/** @param {Place} place */
export function openFile(place) {
  location.hash = `file/${place.line || 1}/${encodeURIComponent(place.path)}`;
}
