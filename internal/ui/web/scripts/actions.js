// What Vise asks of a document. A method throws {unready} for what may yet come, and {unsupported} for what needs the pointer.
/* global CONTROLS, roleOf, focused, hits, isShown, keyOf, nodeOf, parentOf, shadowRoots, squeeze, tree, DOCUMENT */

/** @returns {Promise<unknown>} The next frame. A document that is out of sight has none. */
const nextFrame = () => new Promise((done) => [requestAnimationFrame(done), setTimeout(done, 50)]);

/** @param {string} key @returns {Element} */
function elementOf(key) {
  let node = /** @type {Node | null} */ (nodeOf(key));
  while (node && (!(node instanceof Element) || node.localName === "slot")) node = parentOf(node);
  return /** @type {Element} */ (node);
}

/** @param {Element} element */
const brief = (element) =>
  element.localName + (element.id ? `#${element.id}` : element.classList[0] ? `.${element.classList[0]}` : "") +
  (element instanceof HTMLElement && element.innerText.trim() ? ` ${JSON.stringify(squeeze(element.innerText).slice(0, 40))}` : "");

/** @param {Node} node @returns {DOMRect[]} */
function boxesOf(node) {
  const range = document.createRange();
  range.selectNodeContents(node);
  const boxes = [...(node instanceof Element ? node.getClientRects() : []), ...range.getClientRects()];
  return boxes.filter((box) => box.width > 1 && box.height > 1).slice(0, 5);
}

/** @param {Element} holder @param {number} x @param {number} y @returns {Element | undefined} A control in it that a click would press instead. */
function controlWithin(holder, x, y) {
  if (!["row", "listitem", "article", "dialog", "group", "list", "table", "form"].includes(roleOf(holder))) return undefined;
  for (let node = document.elementFromPoint(x, y); node && node !== holder; node = node.parentElement) {
    if (CONTROLS.has(roleOf(node))) return node;
  }
  return undefined;
}

/** @param {Node} node @param {Element} element @returns {{x: number, y: number} | Element | null} A point, or what is in the way. */
function pointOn(node, element) {
  let cover = null;
  for (const box of boxesOf(node)) {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
    for (const [across, down] of width > 0 && height > 0 ? [[0.5, 0.5], [0.2, 0.2], [0.8, 0.8], [0.03, 0.5], [0.97, 0.5]] : []) {
      const [x, y] = [Math.floor(left + width * across), Math.floor(top + height * down)];
      const hit = hits(element, x, y);
      const inner = hit === true && controlWithin(element, x, y);
      if (hit === true && !inner) return { x, y };
      cover ??= inner || (hit === true ? null : hit);
    }
  }
  return cover;
}

/** @param {Element} element */
async function reveal(element) {
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  await nextFrame();
  await nextFrame();
}

/** @param {Element} element @param {...string} kinds */
function announce(element, ...kinds) {
  for (const kind of kinds) element.dispatchEvent(new Event(kind, { bubbles: true, composed: true }));
}

/** @param {Element} frame @returns {number[]} Where its content begins. */
function originOf(frame) {
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  return [box.x + frame.clientLeft + parseFloat(style.paddingLeft), box.y + frame.clientTop + parseFloat(style.paddingTop)];
}

/** @param {Element} element @returns {element is HTMLInputElement | HTMLTextAreaElement} */
const isField = (element) =>
  element instanceof HTMLTextAreaElement ||
  (element instanceof HTMLInputElement && !["button", "submit", "reset", "image", "checkbox", "radio", "file"].includes(element.type));

/** @type {Record<string, (element: Element, values: string[]) => unknown>} */
const operations = {
  reveal,
  focus(element) {
    const had = focused() === element;
    if (element instanceof HTMLElement || element instanceof SVGElement) element.focus();
    if (focused() !== element) throw { unsupported: true };
    if (had) return;
    if (isField(element) && element.selectionStart !== null) element.setSelectionRange(element.value.length, element.value.length);
    else if (isField(element)) element.value = [element.value, (element.value = "")][0]; // the only way to the end of an email or a number
    else if (element instanceof HTMLElement && element.isContentEditable) getSelection()?.collapse(element, element.childNodes.length);
  },
  set(element, [value = ""]) {
    if (element instanceof HTMLElement && element.isContentEditable) {
      element.focus();
      getSelection()?.selectAllChildren(element);
      return document.execCommand(value ? "insertText" : "delete", false, value);
    }
    if (!isField(element)) throw { unsupported: true };
    const old = element.value;
    element.focus();
    element.value = value; // from this world, a framework's own setter does not see it, and so takes the event for news
    if (value && !element.value) {
      element.value = old;
      throw new Error(`a field of type ${element.type} does not take that value. A date is as 2026-01-31, and a time as 13:45`);
    }
    announce(element, "input", "change");
  },
  select(element, names) {
    const list = element instanceof HTMLOptionElement ? element.closest("select") : element;
    if (!(list instanceof HTMLSelectElement)) throw { unsupported: true };
    const options = [...list.options];
    const chosen = element instanceof HTMLOptionElement ? [element] : names.map((name) => {
      const option = options.find((o) => o.label === name) ?? options.find((o) => o.value === name || o.label.toLowerCase() === name.toLowerCase());
      if (!option) throw { unready: `has no option ${JSON.stringify(name)}, but: ${options.slice(0, 20).map((o) => o.label).join(", ")}` };
      return option;
    });
    if (chosen.some((option) => option.disabled)) throw { unready: "has that option disabled" };
    if (chosen.length !== 1 && !list.multiple) throw new Error("give the name of one option as value");
    list.focus();
    for (const option of options) option.selected = chosen.includes(option);
    announce(list, "input", "change");
  },
  invoke(element) {
    if (element instanceof HTMLElement) element.click();
    else element.dispatchEvent(new MouseEvent("click", { bubbles: true, composed: true, cancelable: true }));
  },
};

/** @param {Node} node @param {number} depth @param {string} indent @returns {string} */
function markup(node, depth, indent) {
  const MOST = 50;
  if (node instanceof Text) return node.data.trim() && indent + squeeze(node.data).slice(0, 500);
  if (!(node instanceof Element) && !(node instanceof ShadowRoot)) return "";
  const attributes = node instanceof Element ? [...node.attributes].map((a) => ` ${a.name}=${JSON.stringify(a.value.slice(0, 200))}`) : [];
  const name = node instanceof Element ? node.localName : "#shadow-root";
  const open = `${indent}<${name}${attributes.join("")}>`;
  const inner = [...(node instanceof Element && node.shadowRoot ? [node.shadowRoot] : []), ...node.childNodes].filter(
    (child) => child instanceof Element || child instanceof ShadowRoot || (child instanceof Text && child.data.trim()),
  );
  if (inner.length === 0) return open;
  if (inner.length === 1 && inner[0] instanceof Text) return `${open}${markup(inner[0], 0, "").slice(0, /^(script|style)$/.test(name) ? 60 : 500)}</${name}>`;
  const lines = depth > 0 ? inner.slice(0, MOST).map((child) => markup(child, depth - 1, `${indent} `)) : [];
  const left = inner.length - lines.length;
  return [open + (depth > 0 ? "" : ` [${left} inside]`), ...lines, ...(left && depth > 0 ? [`${indent} [${left} more]`] : [])].join("\n");
}

/** @param {ParentNode} root @param {string} selector @returns {Element[]} */
const queryAll = (root, selector) => [
  ...root.querySelectorAll(selector),
  ...[root, ...root.querySelectorAll("*")].flatMap((host) => (host instanceof Element && host.shadowRoot ? queryAll(host.shadowRoot, selector) : [])),
];

/** @param {Animation} animation Whether it will soon have moved or shown something. */
function isBrief(animation) {
  const tints = animation instanceof CSSTransition && /color|shadow|outline|fill|stroke/.test(animation.transitionProperty);
  return animation.playState === "running" && !tints && Number(animation.effect?.getComputedTiming().endTime) <= 1000;
}

const methods = {
  tree,

  /** @param {string} key */
  async aim(key) {
    let [node, element] = [nodeOf(key), elementOf(key)];
    if (element instanceof HTMLOptionElement && element.closest("select")) throw new Error("that is an option of a list, which takes select");
    const label = "labels" in element && element.labels instanceof NodeList ? element.labels[0] : undefined;
    if (label instanceof Element && (!isShown(element) || boxesOf(element).length === 0)) node = element = label;
    const before = JSON.stringify(element.getBoundingClientRect());
    await nextFrame();
    if (JSON.stringify(element.getBoundingClientRect()) !== before && document.getAnimations().some(isBrief)) throw { unready: "keeps moving" };
    let point = pointOn(node, element);
    if (!point || point instanceof Element) {
      await reveal(element);
      point = pointOn(node, element);
    }
    if (!point) throw { unready: "cannot be brought into view. invoke acts without the pointer" };
    if (point instanceof Element) throw { unready: `is covered by ${brief(point)}` };
    return point;
  },

  /** Turns a point within a frame into one of this document. @param {string} key @param {number} x @param {number} y */
  async outOf(key, x, y) {
    const frame = elementOf(key);
    const at = () => originOf(frame).map((origin, i) => Math.round(origin + [x, y][i]));
    if (hits(frame, at()[0], at()[1]) !== true) {
      await reveal(frame);
      if (at()[1] < 0 || at()[1] >= innerHeight) scrollBy({ top: at()[1] - innerHeight / 2, behavior: "instant" });
      await nextFrame();
    }
    const hit = hits(frame, at()[0], at()[1]);
    if (hit !== true) throw { unready: hit ? `is covered by ${brief(hit)}` : "cannot be brought into view" };
    return { x: at()[0], y: at()[1] };
  },

  /** The frame at a point, or with none, at the focus; and where its content begins. @param {{X: number, Y: number} | null} at */
  into(at) {
    let element = at ? document.elementFromPoint(at.X, at.Y) : focused();
    for (let inner; at && (inner = element?.shadowRoot?.elementFromPoint(at.X, at.Y)) && inner !== element; ) element = inner;
    if (!element?.matches("iframe, frame")) return {};
    const [x, y] = originOf(element).map(Math.round);
    return { key: `${DOCUMENT}.${keyOf(element)}`, x, y };
  },

  /**
   * Drags what the browser itself would carry, which Firefox does not do for a pointer that a program moves.
   * @param {{X: number, Y: number}} from @param {{X: number, Y: number}} to @returns {Promise<boolean>} Whether there was such.
   */
  async carry(from, to) {
    const source = document.elementFromPoint(from.X, from.Y)?.closest("[draggable=true]");
    const dataTransfer = new DataTransfer();
    /** @param {Element | null} target @param {string} kind @param {typeof from} at */
    const send = (target, kind, at) =>
      target?.dispatchEvent(new DragEvent(kind, { bubbles: true, cancelable: true, composed: true, dataTransfer, clientX: at.X, clientY: at.Y }));
    if (!source || !send(source, "dragstart", from)) return false;
    await nextFrame();
    const target = document.elementFromPoint(to.X, to.Y);
    send(target, "dragenter", to);
    send(target, send(target, "dragover", to) ? "dragleave" : "drop", to);
    send(source, "dragend", to);
    return true;
  },

  /** @param {string} key @param {string} operation @param {string[] | null} values */
  async operate(key, operation, values) {
    await operations[operation](elementOf(key), values ?? []);
  },

  /** @param {string} key @param {number} right @param {number} down In screens. */
  scroll(key, right, down) {
    /** @type {Node | null} */
    let node = key ? elementOf(key) : null;
    /** @param {Element} e */
    const scrolls = (e) =>
      (down ? e.scrollHeight > e.clientHeight : e.scrollWidth > e.clientWidth) &&
      (e === document.scrollingElement || /auto|scroll/.test(getComputedStyle(e).overflow));
    if (!key && !(document.scrollingElement && scrolls(document.scrollingElement))) node = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    while (node && !(node instanceof Element && scrolls(node))) node = parentOf(node);
    const box = node instanceof Element ? node : document.scrollingElement;
    box?.scrollBy({ left: right * box.clientWidth, top: down * box.clientHeight, behavior: "instant" });
  },

  /** Returns once the document has loaded, and neither a timer of a step nor a change has come for a moment. */
  async settle() {
    const [QUIET, RESTLESS, LONGEST] = [25, 1500, 5000];
    const began = performance.now();
    let changed = began;
    const observer = new MutationObserver(() => (changed = performance.now()));
    for (const root of [document, ...shadowRoots]) observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
    for (let frames = 1, now = began; now - began < LONGEST; frames++) {
      await nextFrame();
      now = performance.now();
      if (document.readyState !== "complete" || !dispatchEvent(new Event("vise:timers", { cancelable: true }))) changed = now;
      else if (now - began > RESTLESS) break;
      else if (document.getAnimations().some(isBrief)) changed = now;
      else if (frames > 1 && now - changed >= QUIET) break;
    }
    observer.disconnect();
  },

  /** @param {string} key @param {string} selector @param {number} depth @param {number} most Those after it are empty. */
  markup(key, selector, depth, most) {
    const root = key ? elementOf(key) : document.documentElement;
    return (selector ? queryAll(key ? root : document, selector) : [root]).map((element, i) => (i < most ? markup(element, depth, "") : ""));
  },

  /** The document's area, from the corner of the viewport. */
  whole() {
    const { scrollWidth: width, scrollHeight: height } = document.documentElement;
    return { x: -Math.round(scrollX), y: -Math.round(scrollY), width, height, screen: { width: innerWidth, height: innerHeight } };
  },
};

Reflect.set(globalThis, "vise", {
  /** @param {keyof methods} name @param {unknown[]} given @returns {Promise<string>} */
  async call(name, given) {
    try {
      return JSON.stringify({ value: await Reflect.apply(methods[name], undefined, given) });
    } catch (thrown) {
      return JSON.stringify(thrown instanceof Error || thrown instanceof DOMException ? { error: thrown.message } : thrown);
    }
  },

  element: elementOf,

  /** @param {string} key @returns {Element | undefined} The field for files that an element is, holds or labels. */
  upload(key) {
    const element = elementOf(key);
    const near = [element, element.closest("label")?.control, element.querySelector("input[type=file]")];
    return near.filter((each) => each instanceof HTMLInputElement).find((input) => input.type === "file");
  },
});
