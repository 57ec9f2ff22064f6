// Puts to tenure what a chain does without a locator: navigations, keys, sleeps and coordinates.

const { callers } = require('./chains.cjs');
const { converse } = require('./converse.cjs');
const { inside } = require('./observe.cjs');

/** @typedef {import('../suite/preload.cjs').Order} Order */
/** @typedef {import('@playwright/test').Page} Page */

/** For each method, how many arguments come before its options. */
const OF_PAGE = { goto: 1, reload: 0, goBack: 0, goForward: 0, waitForURL: 1, waitForLoadState: 1 };
const OF_KEYBOARD = { press: 1, type: 1, insertText: 1 };

/** @type {(order: Order, page: Page, method: string, values: string[], stack?: any[]) => Promise<void>} */
function announce(order, page, method, values, stack = []) {
  const use = { frame: page.mainFrame(), chain: [], stack, method, values: [values], before: 1 };
  return converse(order, use, async () => {});
}

/** @type {(order: Order, prototype: any, methods: object, pageOf: (owner: any) => Page) => void} */
function wrap(order, prototype, methods, pageOf) {
  for (const [method, before] of Object.entries(methods)) {
    const original = prototype[method];
    prototype[method] = async function (/** @type {any[]} */ ...values) {
      if (inside.getStore()) return await original.apply(this, values);
      const use = { frame: pageOf(this).mainFrame(), chain: [], stack: callers(), method, values, before };
      return await inside.run(true, () => converse(order, use, (_, given) => original.apply(this, given)));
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

/** @type {(order: Order, first: Page) => void} */
function observeOperations(order, first) {
  const [page, keyboard, mouse] = [first, first.keyboard, first.mouse].map(Object.getPrototypeOf);
  /** @type {(device: unknown) => Page} */
  const pageOf = (device) =>
    first.context().pages().find((each) => each.keyboard === device || each.mouse === device) ?? first;
  wrap(order, page, OF_PAGE, (owner) => owner);
  wrap(order, keyboard, OF_KEYBOARD, pageOf);

  const { click } = mouse;
  mouse.click = async function (/** @type {number} */ x, /** @type {number} */ y, /** @type {object} */ options) {
    const [stack, owner] = [callers(), pageOf(this)];
    await announce(order, owner, 'clickAt', [await tagAt(owner, x, y)], stack);
    await click.call(this, x, y, options);
  };
  mouse.dblclick = function (/** @type {number} */ x, /** @type {number} */ y, /** @type {object} */ options) {
    return this.click(x, y, { ...options, clickCount: 2 });
  };

  const { waitForTimeout } = page;
  page.waitForTimeout = async function (/** @type {number} */ delay) {
    const stack = callers();
    await waitForTimeout.call(this, delay);
    await announce(order, this, 'slept', [], stack);
  };
}

/** @type {(order: Order, present: () => Page) => Function} The script's own `setTimeout`. */
const observedTimeout =
  (order, present) => (/** @type {() => void} */ wake, /** @type {number} */ delay) => {
    const stack = callers();
    return setTimeout(() => announce(order, present(), 'slept', [], stack).then(wake, wake), delay);
  };

module.exports = { announce, observeOperations, observedTimeout };
