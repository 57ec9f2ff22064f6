// Runs in the page's own world while a suite is healed. A missing element may still be on its way
// while the page changes, shows that it is busy, or has a timer pending.
(() => {
  // Longer ones end sessions and hide notices.
  const LONGEST_MS = 15_000;

  /** @type {Set<number | undefined>} */
  const timers = new Set();
  let changes = 0;
  let hasFeed = false;
  const { setTimeout: set, clearTimeout: clear } = window;

  const watched = { subtree: true, childList: true, characterData: true };
  new MutationObserver(() => (changes += 1)).observe(document, watched);

  Object.assign(window, {
    /** @type {(handler: TimerHandler, delay?: number, ...values: unknown[]) => number} */
    setTimeout(handler, delay = 0, ...values) {
      if (typeof handler !== 'function') return set(handler, delay, ...values);
      const id = set(() => {
        timers.delete(id);
        handler.apply(window, values);
      }, delay);
      if (delay <= LONGEST_MS) timers.add(id);
      return id;
    },
    clearTimeout(/** @type {number | undefined} */ id) {
      timers.delete(id);
      clear(id);
    },
  });

  // What a ticker or an open connection will bring cannot be foreseen.
  for (const name of ['setInterval', 'WebSocket', 'EventSource']) {
    const feed = new Proxy(Reflect.get(window, name), {
      apply: (...call) => ((hasFeed = true), Reflect.apply(...call)),
      construct: (...call) => ((hasFeed = true), Reflect.construct(...call)),
    });
    Reflect.set(window, name, feed);
  }

  const BUSY = '[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])';
  const isShown = (/** @type {Element} */ element) => element.getClientRects().length > 0;
  Object.defineProperty(window, Symbol.for('tenure.stir'), {
    value: () => ({
      changes,
      timers: [...timers],
      hasFeed,
      busy: document.readyState === 'loading' || [...document.querySelectorAll(BUSY)].some(isShown),
    }),
  });
})();
