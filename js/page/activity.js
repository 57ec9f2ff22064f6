// Runs in the page's own world, and reports what could still change the page: its timers, its open
// connections, its spinners and its recent changes. Which of them to wait for is decided in Rust.
(() => {
  const KEY = Symbol.for('tenure.activity');
  if (KEY in window) return;

  // Polling sets the same timer again and again, with no input to cause it.
  const MAX_REPEATS = 2;

  const { setTimeout: set, clearTimeout: clear } = window;
  const now = performance.now.bind(performance);

  let contentChanges = 0;
  let attributeChanges = 0;
  const observer = new MutationObserver((changes) => {
    if (changes.some(({ type }) => type === 'attributes')) attributeChanges += 1;
    if (changes.some(({ type }) => type !== 'attributes')) contentChanges += 1;
  });
  const EVERYTHING = { subtree: true, childList: true, characterData: true, attributes: true };
  observer.observe(document, EVERYTHING);
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(...call) {
      const root = /** @type {ShadowRoot} */ (Reflect.apply(...call));
      observer.observe(root, EVERYTHING);
      return root;
    },
  });

  /** @type {{ time: number } | undefined} */
  let lastInput;
  for (const type of ['pointerdown', 'click', 'keydown', 'input']) {
    addEventListener(type, () => (lastInput = { time: now() }), true);
  }

  /** @type {Map<number | undefined, { delay: number, isPolling: boolean, time: number, input?: object }>} */
  const timers = new Map();
  /** @type {Record<number, number>} */
  const timersSet = {};
  /** @type {Map<string, { repeats: number, input?: object }>} By delay and code: the last to fire. */
  const fired = new Map();

  Object.assign(window, {
    /** @type {(handler: TimerHandler, timeout?: number, ...values: unknown[]) => number} */
    setTimeout(handler, timeout = 0, ...values) {
      if (typeof handler !== 'function') return set(handler, timeout, ...values);
      const delay = Math.max(timeout | 0, 0);
      const kind = `${delay} ${Function.prototype.toString.call(handler).slice(0, 200)}`;
      const input = lastInput;
      const previous = fired.get(kind) ?? { repeats: 0 };
      const id = set(() => {
        timers.delete(id);
        fired.set(kind, { repeats: previous.repeats + Number(input === previous.input), input });
        handler.apply(window, values);
      }, timeout);
      const isPolling = previous.repeats >= MAX_REPEATS;
      timers.set(id, { delay, isPolling, time: now(), input });
      if (!isPolling) timersSet[delay] = (timersSet[delay] ?? 0) + 1;
      return id;
    },
    clearTimeout(/** @type {number | undefined} */ id) {
      timers.delete(id);
      clear(id);
    },
  });

  let hasLiveUpdates = false;
  /** @type {WebSocket[]} */
  const sockets = [];
  /** @type {string[]} */
  const sharedWorkers = [];
  for (const name of ['setInterval', 'WebSocket', 'EventSource', 'SharedWorker']) {
    if (!(name in window)) continue;
    const watched = new Proxy(Reflect.get(window, name), {
      apply(...call) {
        hasLiveUpdates = true;
        return Reflect.apply(...call);
      },
      construct(target, values, newTarget) {
        const created = Reflect.construct(target, values, newTarget);
        hasLiveUpdates = true;
        if (name === 'WebSocket') sockets.push(created);
        if (name === 'SharedWorker') sharedWorkers.push(new URL(values[0], document.baseURI).href);
        return created;
      },
    });
    Reflect.set(window, name, watched);
  }

  const SPINNERS = '[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])';
  /** @param {Element} element A busy region counts even while it is empty. */
  function isShown(element) {
    const boxes = [...element.getClientRects()];
    const takesSpace = boxes.some((box) => element.ariaBusy === 'true' || box.width * box.height > 0);
    return takesSpace && getComputedStyle(element).visibility === 'visible';
  }

  const sample = () => ({
    contentChanges,
    attributeChanges,
    timers: [...timers].map(([id, { delay, isPolling, time, input }]) => {
      const afterInput = lastInput && input === lastInput ? Math.round(time - lastInput.time) : null;
      return { id, delay, isPolling, afterInput };
    }),
    timersSet,
    hasLiveUpdates,
    hasOpenSocket: sockets.some((socket) => socket.readyState <= socket.OPEN),
    sharedWorkers,
    showsSpinner: document.readyState === 'loading' || [...document.querySelectorAll(SPINNERS)].some(isShown),
  });
  Object.defineProperty(window, KEY, { value: sample });
})();
