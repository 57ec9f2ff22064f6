// Runs in the page's own world. A debounced search or a delayed save shows no request and no
// change until its timer fires, so the replay needs to know which short timers are pending.
(() => {
  const LONGEST_MS = 1000;
  // Polling sets timers from timers for ever. Only the first few links are the action's doing.
  const LONGEST_CHAIN = 2;

  // Shorter ones only yield to the event loop.
  const NOTICEABLE_MS = 50;

  const pending = new Set();
  let chain = 0;
  let started = 0;
  const { setTimeout: set, clearTimeout: clear } = window;

  /** @type {(handler: TimerHandler, delay?: number, ...values: unknown[]) => number} */
  const tracked = (handler, delay = 0, ...values) => {
    if (typeof handler !== 'function') return set(handler, delay, ...values);
    const link = chain + 1;
    const id = set(() => {
      pending.delete(id);
      chain = link;
      try {
        handler.apply(window, values);
      } finally {
        chain = 0;
      }
    }, delay);
    if (delay <= LONGEST_MS && link <= LONGEST_CHAIN) {
      pending.add(id);
      if (delay >= NOTICEABLE_MS) started += 1;
    }
    return id;
  };

  Object.assign(window, {
    setTimeout: tracked,
    clearTimeout: (/** @type {number | undefined} */ id) => {
      pending.delete(id);
      clear(id);
    },
  });
  Object.defineProperty(window, Symbol.for('tenure.timers'), {
    value: () => ({ pending: pending.size, started }),
  });
})();
