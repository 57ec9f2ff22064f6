// Reports to tenure what a chain does without a locator: navigations, keys, sleeps and coordinates.

const { callers } = require('./locator-calls.cjs');
const { interceptCall } = require('./rpc.cjs');
const { withinCall } = require('./instrument.cjs');

/** @typedef {import('@playwright/test').Page} Page */

/** For each method, how many arguments come before its options. */
const PAGE_METHODS = { goto: 1, reload: 0, goBack: 0, goForward: 0, waitForURL: 1, waitForLoadState: 1 };
const KEYBOARD_METHODS = { press: 1, type: 1, insertText: 1 };

/** @type {(page: Page, method: string, values: string[], stack?: any[]) => Promise<void>} */
function reportOperation(page, method, values, stack = []) {
  const call = { frame: page.mainFrame(), chain: [], stack, method, values: [values], optionsIndex: 1 };
  return interceptCall(call, async () => {});
}

/** @type {(prototype: any, methods: object, pageOf: (owner: any) => Page) => void} */
function wrap(prototype, methods, pageOf) {
  for (const [method, optionsIndex] of Object.entries(methods)) {
    const original = prototype[method];
    prototype[method] = async function (/** @type {any[]} */ ...values) {
      if (withinCall.getStore()) return await original.apply(this, values);
      const call = { frame: pageOf(this).mainFrame(), chain: [], stack: callers(), method, values, optionsIndex };
      return await withinCall.run(true, interceptCall, call, (_, given) => original.apply(this, given));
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

/** @type {(first: Page) => void} */
function observeOperations(first) {
  const [page, keyboard, mouse] = [first, first.keyboard, first.mouse].map(Object.getPrototypeOf);
  /** @type {(device: unknown) => Page} */
  const pageOf = (device) =>
    first.context().pages().find((each) => each.keyboard === device || each.mouse === device) ?? first;
  wrap(page, PAGE_METHODS, (owner) => owner);
  wrap(keyboard, KEYBOARD_METHODS, pageOf);

  const { click } = mouse;
  mouse.click = async function (/** @type {number} */ x, /** @type {number} */ y, /** @type {object} */ options) {
    const stack = callers();
    const owner = pageOf(this);
    await reportOperation(owner, 'clickAt', [await tagAt(owner, x, y)], stack);
    await click.call(this, x, y, options);
  };
  mouse.dblclick = function (/** @type {number} */ x, /** @type {number} */ y, /** @type {object} */ options) {
    return this.click(x, y, { ...options, clickCount: 2 });
  };

  const { waitForTimeout } = page;
  page.waitForTimeout = async function (/** @type {number} */ delay) {
    const stack = callers();
    await waitForTimeout.call(this, delay);
    await reportOperation(this, 'sleep', [], stack);
  };
}

/** @type {(currentPage: () => Page) => Function} The script's own `setTimeout`. */
const observedTimeout = (currentPage) => (/** @type {() => void} */ callback, /** @type {number} */ delay) => {
  const stack = callers();
  return setTimeout(() => reportOperation(currentPage(), 'sleep', [], stack).then(callback, callback), delay);
};

module.exports = { reportOperation, observeOperations, observedTimeout };
