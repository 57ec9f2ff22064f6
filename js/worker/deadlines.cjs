// A test may start to wait for a popup or a response, and then click. If the click's locator is
// broken, that wait must not run out while tenure pauses the click.

const { timeoutOf } = require('./versions.cjs');

/** For each such method, the index of its options. */
const WAITS = { waitForEvent: 1, waitForResponse: 1, waitForRequest: 1, waitForURL: 1, waitForNavigation: 0 };

let pausedCalls = 0;
let pausedAt = 0;
let pausedTime = 0;

/** A clock that stands still while a call is paused. */
const clock = () => (pausedCalls ? pausedAt : performance.now()) - pausedTime;

/** @type {<T>(pause: () => Promise<T>) => Promise<T>} */
async function whilePaused(pause) {
  if (pausedCalls++ === 0) pausedAt = performance.now();
  try {
    return await pause();
  } finally {
    if (--pausedCalls === 0) pausedTime += performance.now() - pausedAt;
  }
}

/** @type {(prototype: any) => void} */
function pauseWaits(prototype) {
  for (const [method, index] of Object.entries(WAITS).filter(([name]) => prototype[name])) {
    const original = prototype[method];
    prototype[method] = async function (/** @type {any[]} */ ...values) {
      const options = typeof values[index] === 'function' ? { predicate: values[index] } : (values[index] ?? {});
      const limit = timeoutOf(this, /URL|Navigation/.test(method) ? 'navigationTimeout' : 'timeout', options);
      if (!limit) return await original.apply(this, values);
      /** @param {number} timeout */
      const waitFor = (timeout) => original.call(this, ...values.slice(0, index), { ...options, timeout });
      const deadline = clock() + limit;
      /** @type {NodeJS.Timeout | undefined} */
      let timer;
      const expired = new Promise(function check(resolve) {
        if (clock() >= deadline) resolve(undefined);
        else timer = setTimeout(check, deadline - clock(), resolve);
      });
      // Playwright's own error is the one that the test expects.
      const failure = expired
        .then(() => waitFor(1))
        .catch((error) => {
          error.message = error.message.replace('Timeout 1ms', `Timeout ${limit}ms`);
          throw error;
        });
      return await Promise.race([waitFor(0), failure]).finally(() => clearTimeout(timer));
    };
  }
}

module.exports = { pauseWaits, whilePaused };
