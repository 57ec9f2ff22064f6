// Wraps Playwright's classes, so that every locator call is first reported to tenure.

const { AsyncLocalStorage } = require('node:async_hooks');
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const anyFrame = require('./any-frame.cjs');
const { callers, chains, factoryCall, trackFactories, untracked } = require('./locator-calls.cjs');
const { interceptCall, settings } = require('./rpc.cjs');
const { pauseWaits } = require('./deadlines.cjs');
const { watchContext } = require('./queries.cjs');
const { countOtherSteps, reportTraffic } = require('./traffic.cjs');
const { onContextCreated } = require('./versions.cjs');

/** The methods that use a locator, with 0, 1 and 2 arguments before their options. */
const LOCATOR_ACTIONS = [
  `click dblclick tap hover focus blur check uncheck clear selectText scrollIntoViewIfNeeded
   textContent innerText innerHTML inputValue boundingBox screenshot ariaSnapshot elementHandle
   isChecked isDisabled isEditable isEnabled isHidden isVisible waitFor waitForSelector
   count all allInnerTexts allTextContents elementHandles $ $$`,
  'fill type pressSequentially press selectOption setChecked setInputFiles getAttribute dragTo dragAndDrop drop _expect',
  'dispatchEvent evaluate evaluateHandle evaluateAll $eval $$eval',
].map((names) => names.split(/\s+/));

/** A frame's methods of these names take no selector. */
const NO_SELECTOR = ['evaluate', 'evaluateHandle', '_expect', 'ariaSnapshot'];

/** @param {string} member A private member that is missing. Without it, locators would be missed silently. */
function failUnsupported(member) {
  writeFileSync(join(__dirname, 'unknown.txt'), member);
  process.kill(process.env.TEST_WORKER_INDEX ? process.ppid : process.pid, 'SIGINT');
  process.exit(1);
}

/** Set while Playwright runs a call, because its methods call each other. */
const withinCall = new AsyncLocalStorage();

let isWrapped = false;

/** @param {any} page Playwright does not export its classes, so they are taken from the first page. */
function wrapClasses(page) {
  if (isWrapped) return;
  isWrapped = true;
  const frame = Object.getPrototypeOf(page.mainFrame());
  const locator = Object.getPrototypeOf(page.locator('html'));
  if (!locator._expect || !page.locator('html')._frame) failUnsupported('Locator._expect or Locator._frame');
  trackFactories(Object.getPrototypeOf(page.frameLocator('html')), (owner) => chains.get(owner));
  trackFactories(locator, (owner) => chains.get(owner));
  trackFactories(frame, () => []);
  countOtherSteps(page);
  if (settings.observer?.tracksActivity) [page, page.context()].map(Object.getPrototypeOf).forEach(pauseWaits);
  for (const [optionsIndex, methods] of LOCATOR_ACTIONS.entries()) {
    for (const method of methods) {
      if (locator[method]) wrapLocatorMethod(locator, method, optionsIndex);
      if (frame[method] && !NO_SELECTOR.includes(method)) wrapFrameMethod(frame, method, optionsIndex);
    }
  }
}

function observe() {
  const { chromium } = require(settings.packages.core);
  const isHooked = onContextCreated(chromium, async (context) => {
    context.pages().forEach(wrapClasses);
    context.on('page', wrapClasses);
    reportTraffic(context);
    if (settings.observer?.tracksActivity) await watchContext(context);
  });
  if (!isHooked) failUnsupported('BrowserType._instrumentation');
}

/** @type {(locator: any, selector: string | undefined) => any} */
function swap(locator, selector) {
  const prefix = anyFrame.searchesAnyFrame(locator) ? anyFrame.PREFIX : '';
  return selector ? untracked(() => locator._frame.locator(prefix + selector)) : locator;
}

/** @type {(prototype: any, method: string, optionsIndex: number) => void} */
function wrapLocatorMethod(prototype, method, optionsIndex) {
  const original = prototype[method];
  prototype[method] = async function (/** @type {any[]} */ ...values) {
    const chain = chains.get(this);
    if (!chain || withinCall.getStore()) return await original.apply(this, values);
    const findFrame = anyFrame.searchesAnyFrame(this) ? () => anyFrame.likelyFrame(this) : undefined;
    const call = { frame: this._frame, findFrame, chain, method, values, optionsIndex, stack: callers() };
    /** @type {import('./rpc.cjs').Perform} */
    const perform = (selector, given) => {
      const [target, ...rest] = given;
      const targetChain = method === 'dragTo' && chains.get(target);
      if (!targetChain) return original.apply(swap(this, selector), given);
      const drop = { ...call, frame: target._frame, chain: targetChain, values: given };
      return interceptCall(drop, (other) => original.call(swap(this, selector), swap(target, other), ...rest));
    };
    const result = await withinCall.run(true, interceptCall, call, perform);
    if (method === 'all') {
      for (const [index, each] of result.entries()) chains.set(each, [...chain, factoryCall('nth', [index], [])]);
    }
    return result;
  };
}

/** @type {(prototype: any, method: string, optionsIndex: number) => void} */
function wrapFrameMethod(prototype, method, optionsIndex) {
  const original = prototype[method];
  prototype[method] = async function (/** @type {unknown} */ selector, /** @type {any[]} */ ...values) {
    if (typeof selector !== 'string' || withinCall.getStore()) return await original.call(this, selector, ...values);
    const stack = callers();
    const call = { frame: this, chain: [factoryCall(method, [selector], stack)], method, values, optionsIndex, stack };
    /** @type {import('./rpc.cjs').Perform} */
    const perform = (other = selector, given) => {
      const [target, ...rest] = given;
      if (method !== 'dragAndDrop') return original.call(this, other, ...given);
      const drop = { ...call, chain: [{ ...factoryCall(method, [target], stack), skipped: 1 }], values: given };
      return interceptCall(drop, (otherTarget = target) => original.call(this, other, otherTarget, ...rest));
    };
    return await withinCall.run(true, interceptCall, call, perform);
  };
}

module.exports = { withinCall, observe };
