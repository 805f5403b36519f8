// Evaluated in each context of the program, where it defines __vise__. It words values without running
// any of the program's code (no getter, proxy trap, toString or iterator), and at a bounded cost.
(() => {
  "use strict";

  /** @typedef {{name: string, value?: string, type?: string, length?: number, held?: number, lazy?: boolean, error?: string}} Shown */
  /** @typedef {[name: string, descriptor: PropertyDescriptor]} Field */

  const ROOM = 4000; // characters of one value
  const DEPTH = 5;
  const PAGE = 100;
  const MOST_SECRETS = 20;

  const { types } = "document" in globalThis && !globalThis.process?.versions?.node
    ? { types: pageTypes() }
    : (globalThis.process?.getBuiltinModule?.("node:util") ?? require("node:util"));
  const { getOwnPropertyDescriptor: descriptorOf, getPrototypeOf, keys } = Object;
  const { apply } = Reflect;
  const { stringify } = JSON;
  const sourceOf = Function.prototype.toString;
  const [mapEntries, setValues] = [Map.prototype.entries, Set.prototype.values];
  const timeOf = Date.prototype.getTime;

  /** @type {(text: string) => void} */
  const emit = Reflect.get(globalThis, "__vise_emit__");
  Reflect.deleteProperty(globalThis, "__vise_emit__");

  /** @returns {any} What a browser's page can tell of Node's util.types. It cannot tell a proxy, so there traps do run. */
  function pageTypes() {
    /** @param {Function} type @returns {(value: unknown) => boolean} */
    const of = (type) => (value) => Object.prototype.isPrototypeOf.call(type.prototype, Object(value));
    return {
      isProxy: () => false, isTypedArray: of(Object.getPrototypeOf(Uint8Array)), isMap: of(Map), isSet: of(Set),
      isPromise: of(Promise), isDate: of(Date), isRegExp: of(RegExp), isNativeError: of(Error),
    };
  }

  /** @param {object} prototype @param {string} name @returns {(value: object) => any} */
  function builtin(prototype, name) {
    const getter = /** @type {Function} */ (descriptorOf(prototype, name)?.get);
    return (value) => apply(getter, value, []);
  }
  const mapSize = builtin(Map.prototype, "size");
  const setSize = builtin(Set.prototype, "size");
  const typedLength = builtin(getPrototypeOf(Uint8Array.prototype), "length");
  const [pattern, flagged] = [builtin(RegExp.prototype, "source"), builtin(RegExp.prototype, "global")];

  let stop = -1;
  /** @type {unknown[]} The values that can be expanded during this stop. */
  let held = [];
  /** @type {WeakMap<object, Field[]>} What only the inspector can see, such as #private fields. */
  let revealed = new WeakMap();
  /** @type {Set<object> | undefined} The objects that have such parts, and have not been revealed. */
  let secrets;
  /** @type {WeakMap<object, boolean>} */
  const privateClasses = new WeakMap();
  /** @type {Map<number, number>} */
  const hits = new Map();

  /** @param {unknown} value @returns {value is object} */
  const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";

  /** @param {object} object @returns {object[]} The object and its prototypes, as far as a proxy. */
  function chain(object) {
    const all = [];
    for (let o = object; o && !types.isProxy(o); o = getPrototypeOf(o)) all.push(o);
    return all;
  }

  /** @param {unknown} object @param {string} name @returns {any} A data property, own or inherited. */
  const plain = (object, name) =>
    isObject(object) ? chain(object).map((o) => descriptorOf(o, name)).find(Boolean)?.value : undefined;

  /** @param {unknown} type @returns {string} */
  const nameOf = (type) => (typeof plain(type, "name") === "string" ? plain(type, "name") : "");

  /** @param {unknown} value @returns {string} */
  function typeOf(value) {
    if (!isObject(value)) return value === null ? "null" : typeof value;
    return types.isProxy(value) ? "Proxy" : nameOf(plain(getPrototypeOf(value), "constructor")) || "Object";
  }

  /** @param {unknown} value @returns {number | undefined} */
  function lengthOf(value) {
    if (typeof value === "string") return value.length;
    if (!isObject(value) || types.isProxy(value)) return undefined;
    if (Array.isArray(value)) return value.length;
    if (types.isTypedArray(value)) return typedLength(value);
    if (types.isMap(value)) return mapSize(value);
    return types.isSet(value) ? setSize(value) : undefined;
  }

  /** @param {object} prototype */
  function hasPrivate(prototype) {
    if (!privateClasses.has(prototype)) {
      const type = descriptorOf(prototype, "constructor")?.value;
      privateClasses.set(prototype, typeof type === "function" && /^class\b.*\.#\w/s.test(apply(sourceOf, type, [])));
    }
    return privateClasses.get(prototype);
  }

  /** @param {object} object @returns {Field[]} */
  function hiddenFields(object) {
    if (!types.isProxy(object) && !types.isPromise(object) && !chain(object).slice(1).some(hasPrivate)) return [];
    const known = secrets && revealed.get(object);
    if (!known && secrets && secrets.size < MOST_SECRETS) secrets.add(object);
    return known ?? [["…", {}]];
  }

  /** @param {object} object @param {number} most @returns {Field[]} Its named parts. */
  function fields(object, most) {
    if (types.isProxy(object)) return hiddenFields(object);
    const length = Array.isArray(object) || types.isTypedArray(object) ? Number(lengthOf(object)) : 0;
    /** @type {Field[]} */
    const found = [];
    try {
      // The keys of a long array would be one string for each item.
      const names = length > 1000 ? [] : keys(object).filter((name) => !length || !/^\d+$/.test(name));
      for (const name of names.slice(0, most)) found.push([name, descriptorOf(object, name) ?? {}]);
    } catch {
      found.push(["…", {}]); // a module whose exports are not yet initialised
    }
    return found.concat(hiddenFields(object));
  }

  /**
   * Visits items from start on, until visit gives false. A map's come with their keys.
   * @param {object} object @param {number} start
   * @param {(descriptor: PropertyDescriptor, index: number, key: unknown) => boolean} visit
   */
  function eachItem(object, start, visit) {
    const [isMap, length] = [types.isMap(object), lengthOf(object) ?? 0];
    const iterator = isMap || types.isSet(object) ? apply(isMap ? mapEntries : setValues, object, []) : undefined;
    for (let i = iterator ? 0 : start; i < length; i++) {
      const item = iterator?.next().value;
      if (i < start) continue;
      const descriptor = iterator ? { value: isMap ? item[1] : item } : descriptorOf(object, i);
      if (!visit(descriptor ?? { value: undefined }, i, isMap ? item[0] : undefined)) return;
    }
  }

  /** @param {string} text @param {number} room */
  function quote(text, room) {
    if (text.length <= room) return stringify(text);
    const kept = text.slice(0, room).replace(/[\ud800-\udbff]$/, "");
    return `${stringify(kept).slice(0, -1)}...+${text.length - kept.length} more"`;
  }

  /** @param {unknown} value @param {number} room @param {object[]} around @returns {string} */
  function word(value, room = ROOM, around = []) {
    if (typeof value === "string") return quote(value, Math.max(around.length ? Math.min(room, 200) : room, 20));
    if (typeof value === "bigint") return `${value}n`.slice(0, ROOM);
    if (!isObject(value)) return Object.is(value, -0) ? "-0" : String(value);
    const type = typeOf(value);
    if (typeof value === "function" && type !== "Proxy") {
      return `${apply(sourceOf, value, []).startsWith("class") ? "class" : "function"} ${nameOf(value)}`.trim();
    }
    if (types.isDate(value)) return `Date(${new Date(apply(timeOf, value, [])).toJSON()})`;
    if (types.isRegExp(value)) return `/${pattern(value)}/${flagged(value) ? "g" : ""}`;
    if (types.isNativeError(value)) return `${type}(${quote(messageOf(value), Math.min(room, 500))})`;
    if (around.includes(value)) return "<cycle>";

    const isMap = types.isMap(value);
    const [open, close] = lengthOf(value) === undefined || isMap ? "{}" : "[]";
    let text = (type === "Object" || type === "Array" ? "" : type) + open;
    let [empty, full] = [true, false];
    const inner = [...around, value];
    /** @param {string} label @param {PropertyDescriptor} descriptor */
    const add = (label, descriptor) => {
      if (full) return false;
      full = text.length >= room || around.length >= DEPTH || label === "…: ";
      // One part may take half of what is left, so that the parts after it are seen too.
      const part = full ? "..." : label + wordPart(descriptor, (room - text.length) / 2, inner);
      text += (empty ? "" : ", ") + part;
      empty = false;
      return !full;
    };
    eachItem(value, 0, (descriptor, _, key) => add(isMap ? `${word(key, 80, inner)}: ` : "", descriptor));
    for (const [name, descriptor] of fields(value, room)) {
      if (!add(`${/^([#\p{L}_$][\p{L}\p{N}_$]*|\d+|…)$/u.test(name) ? name : quote(name, 80)}: `, descriptor)) break;
    }
    return text + close;
  }

  /** @param {PropertyDescriptor} descriptor @param {number} room @param {object[]} around */
  const wordPart = (descriptor, room, around) => ("value" in descriptor ? word(descriptor.value, room, around) : "<getter>");

  /** @param {unknown} thrown @returns {string} */
  function messageOf(thrown) {
    const message = plain(thrown, "message");
    return typeof message === "string" ? message.slice(0, ROOM) : types.isNativeError(thrown) ? "" : word(thrown);
  }

  /** @param {unknown} thrown */
  const failure = (thrown) => `${typeOf(thrown)}: ${messageOf(thrown)}`;

  /** @param {string} name @param {unknown} value @returns {Shown} */
  function show(name, value) {
    const expands = secrets && (isObject(value) || (typeof value === "string" && value.length > ROOM));
    return { name, value: word(value), type: typeOf(value), length: lengthOf(value), held: expands ? held.push(value) : 0 };
  }

  /** @param {string} name @param {PropertyDescriptor} descriptor @returns {Shown} */
  const showPart = (name, descriptor) =>
    "value" in descriptor ? show(name, descriptor.value) : { name, value: "<getter>", lazy: true };

  /** @param {object} object @returns {Field[]} What can be read of it and is not listed among its keys. */
  function unlisted(object) {
    if (types.isProxy(object)) return [];
    const length = lengthOf(object);
    if (length !== undefined) return [[types.isMap(object) || types.isSet(object) ? "size" : "length", { value: length }]];
    if (types.isNativeError(object)) {
      return ["name", "message", "cause"]
        .filter((name) => plain(object, name) !== undefined && !descriptorOf(object, name)?.enumerable)
        .map((name) => [name, { value: plain(object, name) }]);
    }
    return chain(object).slice(1, -1).flatMap((prototype) =>
      Object.entries(Object.getOwnPropertyDescriptors(prototype)).filter(([, descriptor]) => descriptor.get));
  }

  /** What the adapter asks while the program is paused. */
  const questions = {
    /** @param {unknown} value */
    value: (value) => [show("", value)],

    /** @param {[unknown, boolean?]} box What an evaluation gave, or threw. */
    outcome: (box) => [box[1] ? { name: "", error: failure(box[0]) } : show("", box[0])],

    /** @param {unknown} thrown */
    thrown(thrown) {
      const classes = isObject(thrown) ? chain(thrown).slice(1, -1).map((o) => nameOf(plain(o, "constructor"))) : [];
      return [{ name: typeOf(thrown), value: messageOf(thrown), type: classes.join(" ") }];
    },

    /** @param {unknown} self @param {Record<string, unknown>[]} scopes Innermost first. */
    scopes(self, ...scopes) {
      /** @type {Map<string, Shown>} */
      const found = new Map();
      if (isObject(self) && self !== globalThis && word(self, 20) !== "{}") found.set("this", show("this", self));
      for (const scope of scopes.reverse()) {
        for (const name of keys(scope).slice(0, 10 * PAGE)) {
          try {
            found.set(name, show(name, scope[name]));
          } catch {
            found.delete(name); // its declaration has not run yet
          }
        }
      }
      return [...found.values()];
    },

    /** @param {number} handle @param {string} filter @param {number} start @param {number} count */
    parts(handle, filter, start, count) {
      const value = held[handle - 1];
      if (typeof value === "string") {
        return [show(`[${start}:]`, value.slice(start, count ? start + count : undefined)), show("length", value.length)];
      }
      const object = /** @type {object} */ (value);
      /** @type {Shown[]} */
      const found = [];
      if (filter !== "named") {
        eachItem(object, start, (descriptor, i, key) =>
          found.push(showPart(`[${types.isMap(object) ? word(key, 80) : i}]`, descriptor)) < Math.min(count || PAGE, 10 * PAGE));
      }
      if (filter === "indexed") return found;
      return found.concat([...fields(object, 10 * PAGE), ...unlisted(object)].map((field) => showPart(...field)));
    },
  };

  /** @param {string} name @param {() => unknown} read @returns {Shown} */
  function observe(name, read) {
    try {
      return show(name, read());
    } catch (thrown) {
      return { name, error: failure(thrown) };
    }
  }

  const vise = {
    /**
     * @param {number} now Counts the stops. @param {keyof typeof questions} question @param {unknown[]} args
     * @returns {string} The answer as JSON, with the handles of the objects that have more to reveal.
     */
    ask(now, question, ...args) {
      if (stop !== now) [stop, held, revealed] = [now, [], new WeakMap()];
      secrets = new Set();
      try {
        const values = apply(questions[question], undefined, args);
        return stringify({ values, secrets: [...secrets].map((object) => held.push(object)) });
      } finally {
        secrets = undefined;
      }
    },

    /** @param {number} handle */
    held: (handle) => held[handle - 1],

    /** @param {object} object @param {string[]} names @param {unknown[]} values */
    reveal(object, names, ...values) {
      revealed.set(object, names.map((name, i) => [name, { value: values[i] }]));
    },

    /**
     * Decides whether a breakpoint stops. V8 would take a condition that fails for false.
     * @param {number} id @param {() => unknown} condition @param {(hit: number) => boolean} due
     * @param {[string, () => unknown][]} [logged] With these it never stops.
     */
    reach(id, condition, due, logged) {
      try {
        if (!condition()) return false;
      } catch (thrown) {
        emit(stringify({ id, fault: failure(thrown) }));
        return !logged;
      }
      const hit = (hits.get(id) ?? 0) + 1;
      hits.set(id, hit);
      if (!due(hit)) return false;
      if (logged) emit(stringify({ id, values: logged.map((one) => observe(...one)) }));
      return !logged;
    },

    /** @param {[string, () => unknown][]} expressions */
    observe: (expressions) => stringify(expressions.map((one) => observe(...one))),
  };
  Object.defineProperty(globalThis, "__vise__", { value: vise, configurable: true });
})();
