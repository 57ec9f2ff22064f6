// Runs in pages and their workers. Playwright's routes do not see a WebSocket's messages, so during
// a trial they are held here. A new socket or worker could not be held at all, and is refused.
// So is a message that may be for a shared worker.
(() => {
  const KEY = Symbol.for('tenure.sockets');
  if (KEY in globalThis || !('WebSocket' in globalThis)) return;

  let isHolding = false;
  let hasSharedWorker = false;
  /** @type {{ method: string, url: string, body: string | null }[]} */
  const unreported = [];
  /** @type {(() => void)[]} */
  const waiting = [];

  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (/** @type {any} */ data) {
    if (!isHolding) return send.call(this, data);
    unreported.push({ method: 'WS', url: this.url, body: typeof data === 'string' ? data : null });
    waiting.push(() => send.call(this, data));
  };

  for (const name of ['WebSocket', 'WebSocketStream', 'WebTransport', 'Worker', 'SharedWorker']) {
    if (!(name in globalThis)) continue;
    const guarded = new Proxy(Reflect.get(globalThis, name), {
      construct(target, values, newTarget) {
        hasSharedWorker ||= name === 'SharedWorker';
        if (!isHolding) return Reflect.construct(target, values, newTarget);
        unreported.push({ method: 'CONNECT', url: location.href, body: '' });
        throw new Error(`tenure refuses a new ${name} while it holds requests`);
      },
    });
    Reflect.set(globalThis, name, guarded);
  }

  for (const { prototype } of [MessagePort, BroadcastChannel]) {
    const { postMessage } = prototype;
    prototype.postMessage = function (/** @type {unknown[]} */ ...values) {
      // Schedulers post an empty message to themselves.
      if (!isHolding || !hasSharedWorker || values[0] === null || values[0] === undefined) Reflect.apply(postMessage, this, values);
      else unreported.push({ method: 'CONNECT', url: location.href, body: '' });
    };
  }

  const control = {
    /** Starts to hold, and returns what has been held since the last call. */
    hold() {
      isHolding = true;
      return unreported.splice(0);
    },
    /** @param {number} count Sends that many of the oldest messages. */
    release: (count) => waiting.splice(0, count).forEach((resume) => resume()),
    stop() {
      isHolding = false;
      unreported.length = 0;
      control.release(Infinity);
    },
  };
  Object.defineProperty(globalThis, KEY, { value: control });
})();
