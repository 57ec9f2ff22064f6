// Wraps Playwright's classes, so that every locator call is first reported to tenure.

const { AsyncLocalStorage } = require('node:async_hooks');
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { callers, chains, factoryCall, trackFactories, untracked } = require('./locator-calls.cjs');
const { interceptCall } = require('./rpc.cjs');
const { pauseWaits } = require('./deadlines.cjs');
const { watchContext } = require('./queries.cjs');

/** @typedef {import('./preload.cjs').RunConfig} RunConfig */

/** For each method that uses a locator, how many arguments come before its options. */
const LOCATOR_ACTIONS = Object.entries({
  0: `click dblclick tap hover focus blur check uncheck clear selectText scrollIntoViewIfNeeded
      textContent innerText innerHTML inputValue boundingBox screenshot ariaSnapshot elementHandle
      isChecked isDisabled isEditable isEnabled isHidden isVisible waitFor waitForSelector
      count all allInnerTexts allTextContents elementHandles $ $$`,
  1: `fill type pressSequentially press selectOption setChecked setInputFiles getAttribute
      dragTo dragAndDrop _expect`,
  2: 'dispatchEvent evaluate evaluateHandle evaluateAll $eval $$eval',
}).flatMap(([optionsIndex, names]) =>
  names.split(/\s+/).map((name) => ({ name, optionsIndex: Number(optionsIndex) })),
);

/** A frame's methods of these names take no selector. */
const NO_SELECTOR = ['evaluate', 'evaluateHandle', '_expect', 'ariaSnapshot'];

/** @param {string} member A private one that is gone. Going on would miss locators in silence. */
function failUnsupported(member) {
  writeFileSync(join(__dirname, 'unknown.txt'), member);
  process.kill(process.env.TEST_WORKER_INDEX ? process.ppid : process.pid, 'SIGINT');
  process.exit(1);
}

/** Set while Playwright runs a call, because its methods call each other. */
const withinCall = new AsyncLocalStorage();

/**
 * @param {RunConfig} runConfig
 * @returns {(context: import('@playwright/test').BrowserContext) => Promise<void>} Observes a
 *   context that Playwright did not create.
 */
function observe(runConfig) {
  const { chromium } = require(runConfig.packages.core);
  let isWrapped = false;
  /** @param {any} page */
  function wrapOnce(page) {
    if (isWrapped) return;
    isWrapped = true;
    const frame = Object.getPrototypeOf(page.mainFrame());
    const locator = Object.getPrototypeOf(page.locator('html'));
    if (!locator._expect || !page.locator('html')._frame) failUnsupported('Locator._expect or Locator._frame');
    trackFactories(Object.getPrototypeOf(page.frameLocator('html')), (owner) => chains.get(owner));
    trackFactories(locator, (owner) => chains.get(owner));
    trackFactories(frame, () => []);
    if (runConfig.observer?.tracksActivity)
      [page, page.context()].map(Object.getPrototypeOf).forEach(pauseWaits);
    for (const action of LOCATOR_ACTIONS) {
      if (locator[action.name]) wrapLocatorMethod(runConfig, locator, action);
      if (frame[action.name] && !NO_SELECTOR.includes(action.name)) wrapFrameMethod(runConfig, frame, action);
    }
  }
  /** @param {import('@playwright/test').BrowserContext} context */
  async function watch(context) {
    context.pages().forEach(wrapOnce);
    context.on('page', wrapOnce);
    if (runConfig.observer?.tracksActivity) await watchContext(context);
  }
  if (!chromium._instrumentation?.addListener) failUnsupported('BrowserType._instrumentation');
  chromium._instrumentation.addListener({ runAfterCreateBrowserContext: watch });
  return watch;
}

/** @type {(runConfig: RunConfig, prototype: any, action: { name: string, optionsIndex: number }) => void} */
function wrapLocatorMethod(runConfig, prototype, { name, optionsIndex }) {
  const original = prototype[name];
  prototype[name] = async function (/** @type {any[]} */ ...values) {
    const chain = chains.get(this);
    if (!chain || withinCall.getStore()) return await original.apply(this, values);
    const call = { frame: this._frame, chain, method: name, values, optionsIndex, stack: callers() };
    /** @type {(selector: string | undefined, old: any) => any} */
    const swap = (selector, old) =>
      selector ? untracked(() => old._frame.locator(selector)) : old;
    /** @type {import('./rpc.cjs').Perform} */
    const perform = (selector, given) => {
      const [target, ...rest] = given;
      const onto = name === 'dragTo' && chains.get(target);
      if (!onto) return original.apply(swap(selector, this), given);
      const drop = { ...call, frame: target._frame, chain: onto, values: given };
      return interceptCall(runConfig, drop, (other) =>
        original.call(swap(selector, this), swap(other, target), ...rest),
      );
    };
    const result = await withinCall.run(true, () => interceptCall(runConfig, call, perform));
    if (name === 'all') {
      for (const [index, each] of result.entries())
        chains.set(each, [...chain, factoryCall('nth', [index], [])]);
    }
    return result;
  };
}

/** @type {(runConfig: RunConfig, prototype: any, action: { name: string, optionsIndex: number }) => void} */
function wrapFrameMethod(runConfig, prototype, { name, optionsIndex }) {
  const original = prototype[name];
  prototype[name] = async function (
    /** @type {unknown} */ selector,
    /** @type {any[]} */ ...values
  ) {
    if (typeof selector !== 'string' || withinCall.getStore())
      return await original.call(this, selector, ...values);
    const stack = callers();
    const call = {
      frame: this,
      chain: [factoryCall(name, [selector], stack)],
      method: name,
      values,
      optionsIndex,
      stack,
    };
    return await withinCall.run(true, () =>
      interceptCall(runConfig, call, (other, given) => original.call(this, other ?? selector, ...given)),
    );
  };
}

module.exports = { withinCall, observe };
