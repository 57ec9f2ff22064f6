// Reports to tenure what a chain does without a locator: navigations, keys, sleeps and coordinates.

const { callers } = require('./locator-calls.cjs');
const { interceptCall } = require('./rpc.cjs');
const { withinCall } = require('./instrument.cjs');

/** @typedef {import('../worker/preload.cjs').RunConfig} RunConfig */
/** @typedef {import('@playwright/test').Page} Page */

/** For each method, how many arguments come before its options. */
const PAGE_METHODS = { goto: 1, reload: 0, goBack: 0, goForward: 0, waitForURL: 1, waitForLoadState: 1 };
const KEYBOARD_METHODS = { press: 1, type: 1, insertText: 1 };

/** @type {(runConfig: RunConfig, page: Page, method: string, values: string[], stack?: any[]) => Promise<void>} */
function reportOperation(runConfig, page, method, values, stack = []) {
  const call = { frame: page.mainFrame(), chain: [], stack, method, values: [values], optionsIndex: 1 };
  return interceptCall(runConfig, call, async () => {});
}

/** @type {(runConfig: RunConfig, prototype: any, methods: object, pageOf: (owner: any) => Page) => void} */
function wrap(runConfig, prototype, methods, pageOf) {
  for (const [method, optionsIndex] of Object.entries(methods)) {
    const original = prototype[method];
    prototype[method] = async function (/** @type {any[]} */ ...values) {
      if (withinCall.getStore()) return await original.apply(this, values);
      const call = { frame: pageOf(this).mainFrame(), chain: [], stack: callers(), method, values, optionsIndex };
      return await withinCall.run(true, () => interceptCall(runConfig, call, (_, given) => original.apply(this, given)));
    };
  }
}

/** @type {(page: Page, x: number, y: number) => Promise<string>} */
const tagAt = (page, x, y) =>
  page.evaluate(`((point) => {
    let [element, inner] = [document.elementFromPoint(...point)];
    while ((inner = element?.shadowRoot?.elementFromPoint(...point)) && inner !== element) element = inner;
    return element?.localName ?? '';
  })(${JSON.stringify([x, y])})`);

/** @type {(runConfig: RunConfig, first: Page) => void} */
function observeOperations(runConfig, first) {
  const [page, keyboard, mouse] = [first, first.keyboard, first.mouse].map(Object.getPrototypeOf);
  /** @type {(device: unknown) => Page} */
  const pageOf = (device) =>
    first.context().pages().find((each) => each.keyboard === device || each.mouse === device) ?? first;
  wrap(runConfig, page, PAGE_METHODS, (owner) => owner);
  wrap(runConfig, keyboard, KEYBOARD_METHODS, pageOf);

  const { click } = mouse;
  mouse.click = async function (/** @type {number} */ x, /** @type {number} */ y, /** @type {object} */ options) {
    const [stack, owner] = [callers(), pageOf(this)];
    await reportOperation(runConfig, owner, 'clickAt', [await tagAt(owner, x, y)], stack);
    await click.call(this, x, y, options);
  };
  mouse.dblclick = function (/** @type {number} */ x, /** @type {number} */ y, /** @type {object} */ options) {
    return this.click(x, y, { ...options, clickCount: 2 });
  };

  const { waitForTimeout } = page;
  page.waitForTimeout = async function (/** @type {number} */ delay) {
    const stack = callers();
    await waitForTimeout.call(this, delay);
    await reportOperation(runConfig, this, 'sleep', [], stack);
  };
}

/** @type {(runConfig: RunConfig, currentPage: () => Page) => Function} The script's own `setTimeout`. */
const observedTimeout =
  (runConfig, currentPage) => (/** @type {() => void} */ wake, /** @type {number} */ delay) => {
    const stack = callers();
    return setTimeout(() => reportOperation(runConfig, currentPage(), 'sleep', [], stack).then(wake, wake), delay);
  };

module.exports = { reportOperation, observeOperations, observedTimeout };
