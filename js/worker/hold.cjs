// Holds what a browser context sends during a trial, until tenure rules on it.

const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { askRuling, currentTest, describeRequest, inCurrentStep, onViewChange, settings } = require('./traffic.cjs');

/** @typedef {import('@playwright/test').BrowserContext} BrowserContext */
/** @typedef {import('@playwright/test').Page} Page */
/** @typedef {{ sent: object, release?: () => Promise<unknown>, abort?: () => Promise<unknown> }} Held */

/** A page may need these before it can send anything else. */
const NEVER_HELD = ['script', 'stylesheet', 'font'];
const SOCKETS = "globalThis[Symbol.for('tenure.sockets')]";

/** @type {WeakMap<BrowserContext, Gate>} */
const gates = new WeakMap();

class Gate {
  /** @type {Held[]} */
  #held = [];
  /** @type {Set<Page>} */
  #pages = new Set();
  #test = '';
  #isHolding = false;
  #trialsStarted = 0;
  #script = readFileSync(join(__dirname, 'sockets.js'), 'utf8');

  /** @param {BrowserContext} context */
  constructor(context) {
    this.context = context;
    context.on('close', () => (this.#isHolding = false));
  }

  /** @param {import('@playwright/test').Route} route */
  #intercept = (route) => {
    const request = route.request();
    // A request comes by a page's route and then by the context's.
    if (!this.#isHolding || NEVER_HELD.includes(request.resourceType()) || this.#released.has(request)) {
      return route.fallback();
    }
    const release = () => (this.#released.add(request), route.fallback());
    this.#held.push({ sent: describeRequest(request), release, abort: () => route.abort('aborted') });
    return undefined;
  };
  #released = new WeakSet();

  /** The frames and workers, each of which has sockets of its own. */
  #scopes() {
    const inPages = this.context.pages().flatMap((page) => [...page.frames(), ...page.workers()]);
    return /** @type {{ evaluate(code: string): Promise<any> }[]} */ ([...inPages, ...this.context.serviceWorkers()]);
  }

  /** @param {{ evaluate(code: string): Promise<any> }} scope */
  async #collectMessages(scope) {
    const messages = await scope.evaluate(`${this.#script};${SOCKETS}?.hold()`).catch(() => []);
    const release = () => scope.evaluate(`${SOCKETS}.release(1)`);
    for (const message of messages ?? []) this.#held.push({ sent: inCurrentStep(message), release });
  }

  /** @param {number} pause Requests that begin within this time of each other are judged together. */
  async start(pause) {
    // The newest route comes first, and a page's before its context's. So no route of the suite's
    // own can pass a request on unseen.
    await this.context.route('**/*', this.#intercept);
    for (const page of this.context.pages()) {
      await page.route('**/*', this.#intercept);
      if (!this.#pages.has(page)) onViewChange(page, (sent) => this.#isHolding && this.#held.push({ sent }));
      this.#pages.add(page);
    }
    this.#test = currentTest()?.testId ?? '';
    this.#trialsStarted += 1;
    if (!this.#isHolding) {
      this.#isHolding = true;
      void this.#judgeUntilDone(pause);
    }
    await Promise.all(this.#scopes().map((scope) => this.#collectMessages(scope)));
  }

  /** @param {number} pause */
  async #judgeUntilDone(pause) {
    const asked = new Set();
    while (this.#isHolding) {
      const count = this.#held.length;
      // A page that is about to be left answers nothing until its request is released.
      for (const scope of this.#scopes().filter((each) => !asked.has(each))) {
        asked.add(scope);
        void this.#collectMessages(scope).then(() => asked.delete(scope));
      }
      await sleep(pause, undefined, { ref: false });
      if (this.#held.length > count) continue;
      // A released request may have ended the trial, and the page that it loads must not be held.
      if (await this.#askAbout([...this.#held])) await this.#askAbout([]);
    }
    for (const scope of this.#scopes()) scope.evaluate(`${SOCKETS}?.stop()`).catch(() => {});
  }

  /** @param {Held[]} batch The oldest of what is held. Returns whether any of it was dealt with. */
  async #askAbout(batch) {
    const trials = this.#trialsStarted;
    const ruling = await askRuling(this.#test, batch.map((each) => each.sent));
    if (ruling === 'wait' || (ruling === 'end' && trials !== this.#trialsStarted)) return false;
    if (ruling === 'end') this.#isHolding = false;
    for (const each of this.#held.splice(0, ruling === 'end' ? Infinity : batch.length)) {
      (ruling === 'abort' ? each.abort : each.release)?.().catch(() => {});
    }
    return batch.length > 0 && this.#isHolding;
  }

  get isHolding() {
    return this.#isHolding;
  }
}

/** @param {Page} page Routes see a service worker's requests only in Chromium, from Playwright 1.57. */
async function hasUnseenWorker(page) {
  const [major, minor] = require(join(settings.packages.core, 'package.json')).version.split('.').map(Number);
  const isSeen = page.context().browser()?.browserType().name() === 'chromium' && (major > 1 || minor >= 57);
  return !isSeen && (await page.evaluate('Boolean(navigator.serviceWorker?.controller)'));
}

/** @type {(page: Page, pause: number) => Promise<boolean>} False if not everything can be held. */
async function holdRequests(page, pause) {
  if (await hasUnseenWorker(page)) return false;
  const gate = gates.get(page.context()) ?? new Gate(page.context());
  gates.set(page.context(), gate);
  await gate.start(pause);
  return true;
}

/** @param {BrowserContext} context */
const isHolding = (context) => gates.get(context)?.isHolding ?? false;

module.exports = { holdRequests, isHolding };
