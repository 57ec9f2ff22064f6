// A test may start to wait for a popup or a response, and then click. If the click's locator is
// broken, that wait must not run out while tenure holds the click.

/** For each such method, the index of its options. */
const WAITS = {
  waitForEvent: 1,
  waitForResponse: 1,
  waitForRequest: 1,
  waitForURL: 1,
  waitForNavigation: 0,
};
const TICK_MS = 50;

let holding = 0;

/** @type {<T>(hold: () => Promise<T>) => Promise<T>} The clocks of those waits stop meanwhile. */
async function whilePaused(hold) {
  holding += 1;
  try {
    return await hold();
  } finally {
    holding -= 1;
  }
}

/** @type {(prototype: any) => void} */
function pauseWaits(prototype) {
  for (const [method, index] of Object.entries(WAITS).filter(([name]) => prototype[name])) {
    const original = prototype[method];
    prototype[method] = async function (/** @type {any[]} */ ...values) {
      const options =
        typeof values[index] === 'function' ? { predicate: values[index] } : (values[index] ?? {});
      const setting =
        this._timeoutSettings[/URL|Navigation/.test(method) ? 'navigationTimeout' : 'timeout'](
          options,
        );
      let left = setting?.timeout ?? setting;
      if (!left) return await original.apply(this, values);
      const waitFor = (/** @type {number} */ timeout) =>
        original.call(this, ...values.slice(0, index), { ...options, timeout });
      const given = left;
      /** @type {NodeJS.Timeout | undefined} */
      let clock;
      const expired = new Promise((resolve) => {
        clock = setInterval(
          () => (left -= holding ? 0 : TICK_MS) <= 0 && resolve(undefined),
          TICK_MS,
        );
      });
      // Playwright's own error is the one that the test expects.
      const failure = expired
        .then(() => waitFor(1))
        .catch((error) => {
          error.message = error.message.replace('Timeout 1ms', `Timeout ${given}ms`);
          throw error;
        });
      return await Promise.race([waitFor(0), failure]).finally(() => clearInterval(clock));
    };
  }
}

module.exports = { pauseWaits, whilePaused };
