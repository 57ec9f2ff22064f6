// The one adapter to the private members of Playwright's runner that differ between its versions.

/** @typedef {import('@playwright/test').BrowserContext} BrowserContext */

/**
 * @param {any} browserType
 * @param {(context: BrowserContext) => Promise<void>} listener Playwright waits for it.
 * @returns {boolean} False if this version has no such hook.
 */
function onContextCreated(browserType, listener) {
  const hooks = browserType._instrumentation;
  if (!hooks?.addListener) return false;
  hooks.addListener({ runAfterCreateBrowserContext: listener, onDidCreateBrowserContext: listener });
  return true;
}

/** @type {(owner: any, kind: 'timeout' | 'navigationTimeout', options: object) => number} For a page or a context. */
function timeoutOf(owner, kind, options) {
  const setting = owner._timeoutSettings[kind](options);
  return setting?.timeout ?? setting ?? 0;
}

/** @type {(test: any) => number} `test.timeout` is the test's own, even while a hook with another is running. */
function runningTimeout(test) {
  const manager = test._timeoutManager;
  return (manager?._running?.slot ?? manager?._currentSlot?.())?.timeout ?? 0;
}

module.exports = { onContextCreated, runningTimeout, timeoutOf };
