// Runs in the page's own world. A debounced search or a delayed save shows no request and no
// change until its timer fires, so the replay needs to know which timers are pending.
(() => {
  // Shorter ones only yield to the event loop.
  const NOTICEABLE_MS = 50;
  const SHORT_MS = 1000;
  const LONG_MS = 5000;
  // Polling sets the same timer again and again, with no input to cause it.
  const MOST_REPEATS = 2;

  const pending = new Set();
  const delayed = new Set();
  /** @type {Map<string, number>} */
  const repeats = new Map();
  let started = 0;
  let lastInput = -Infinity;
  const { setTimeout: set, clearTimeout: clear } = window;

  for (const type of ['pointerdown', 'click', 'keydown', 'input']) {
    const note = () => {
      lastInput = performance.now();
      delayed.clear();
    };
    addEventListener(type, note, true);
  }

  /** @param {number | undefined} id */
  function forget(id) {
    pending.delete(id);
    delayed.delete(id);
  }

  /** @type {(handler: TimerHandler, delay?: number, ...values: unknown[]) => number} */
  function tracked(handler, delay = 0, ...values) {
    if (typeof handler !== 'function') return set(handler, delay, ...values);
    const kind = `${delay} ${Function.prototype.toString.call(handler).slice(0, 200)}`;
    const isReaction = performance.now() - lastInput < 200;
    const id = set(() => {
      forget(id);
      if (!isReaction) repeats.set(kind, (repeats.get(kind) ?? 0) + 1);
      handler.apply(window, values);
    }, delay);
    if ((repeats.get(kind) ?? 0) >= MOST_REPEATS) return id;
    if (delay <= SHORT_MS) {
      pending.add(id);
      if (delay >= NOTICEABLE_MS) started += 1;
    } else if (delay <= LONG_MS && isReaction) {
      delayed.add(id);
    }
    return id;
  }

  Object.assign(window, {
    setTimeout: tracked,
    clearTimeout(/** @type {number | undefined} */ id) {
      forget(id);
      clear(id);
    },
  });
  Object.defineProperty(window, Symbol.for('tenure.timers'), {
    value: () => ({ pending: pending.size, delayed: delayed.size, started }),
  });
})();
