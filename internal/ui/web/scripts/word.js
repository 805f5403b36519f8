// Words the value of a script, in the page's own world.
/* exported word */

/** @param {unknown} value @returns {string} */
function word(value) {
  const LONGEST = 1 << 20;
  /** @param {string} _ @param {unknown} part */
  const plain = (_, part) => {
    if (part instanceof Node) return part instanceof Element ? part.outerHTML.slice(0, 500) : part.textContent;
    if (part instanceof Map || part instanceof Set || part instanceof NodeList || part instanceof HTMLCollection) return [...part];
    return ["bigint", "function", "symbol"].includes(typeof part) || part instanceof Error || part instanceof RegExp ? String(part) : part;
  };
  try {
    const simple = typeof value !== "string" && (typeof value !== "object" || value === null);
    return (simple ? String(value) : JSON.stringify(value, plain)).slice(0, LONGEST);
  } catch {
    return `${Object.prototype.toString.call(value)}, which holds itself. Its keys: ${Object.keys(Object(value)).slice(0, 50).join(", ")}`;
  }
}
