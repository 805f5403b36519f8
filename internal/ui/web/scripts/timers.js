// Runs in the page's own world, before its scripts. A step has not had its effect while a short timer that it has
// set is still to fire, so this notes those, and answers Vise's world by cancelling an event.
(() => {
  "use strict";

  const SOON = 100; // ms after some input, within which a timer is taken to come of it
  const SHORT = 1000;

  const now = performance.now.bind(performance);
  /** @type {Map<unknown, number>} When each is due. */
  const timers = new Map();
  let input = -Infinity;

  for (const kind of ["pointerdown", "pointerup", "pointerover", "click", "keydown", "keyup", "input", "change", "submit", "drop"]) {
    addEventListener(kind, () => (input = now()), true);
  }
  window.setTimeout = new Proxy(window.setTimeout, {
    apply(set, that, given) {
      const [id, delay] = [Reflect.apply(set, that, given), Number(given[1]) || 0];
      if (now() - input < SOON && delay <= SHORT && timers.size < 1000) timers.set(id, now() + delay);
      return id;
    },
  });
  window.clearTimeout = new Proxy(window.clearTimeout, {
    apply(clear, that, given) {
      timers.delete(given[0]);
      return Reflect.apply(clear, that, given);
    },
  });
  addEventListener("vise:timers", (event) => {
    for (const [id, due] of timers) if (due < now()) timers.delete(id);
    if (timers.size > 0) event.preventDefault();
  });
})();
