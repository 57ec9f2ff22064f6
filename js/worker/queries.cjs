// Answers tenure's queries about the page of a running test. It only reports data.

const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { holdRequests, isHolding } = require('./hold.cjs');
const { untracked } = require('./locator-calls.cjs');
const { frameOf } = require('./traffic.cjs');

/** @typedef {import('@playwright/test').Frame} Frame */
/** @typedef {import('@playwright/test').Page} Page */
/** @typedef {import('@playwright/test').Request} Request */
/** @typedef {import('@playwright/test').BrowserContext} BrowserContext */

/** An upload is of no interest. A GraphQL query that is cut short counts as a write. */
const MAX_BODY_BYTES = 1 << 18;

/** @type {WeakMap<BrowserContext, Map<Request, { page?: Page, data: object }>>} */
const requestLogs = new WeakMap();
/** @type {WeakMap<Page, number>} */
const runningCalls = new WeakMap();
let callsStarted = 0;
/** @type {string | undefined} */
let probeSource;

const now = () => Math.round(performance.now());

/** @param {BrowserContext} context */
function watchRequests(context) {
  if (requestLogs.has(context)) return;
  const log = new Map();
  requestLogs.set(context, log);
  /** @type {(request: Request, data: object) => void} */
  const update = (request, data) => void Object.assign(log.get(request)?.data ?? {}, data);
  context.on('request', (request) => {
    const frame = frameOf(request);
    const data = {
      method: request.method(),
      url: request.url(),
      kind: request.resourceType(),
      isPage: request.isNavigationRequest() && !frame?.parentFrame(),
      contentType: request.headers()['content-type'],
      body: request.postDataBuffer()?.toString('utf8', 0, MAX_BODY_BYTES),
      callsBefore: callsStarted,
      started: now(),
    };
    log.set(request, { page: frame?.page(), data });
  });
  context.on('response', (response) => {
    const responseType = response.headers()['content-type'];
    update(response.request(), { status: response.status(), responseType, answered: now() });
  });
  context.on('requestfinished', (request) => update(request, { ended: now() }));
  context.on('requestfailed', (request) => update(request, { error: request.failure()?.errorText, ended: now() }));
}

/** @param {BrowserContext} context */
async function watchContext(context) {
  watchRequests(context);
  await context.addInitScript({ path: join(__dirname, 'activity.js') });
  await context.addInitScript({ path: join(__dirname, 'sockets.js') });
}

/** @type {(frame: Frame, selector: string) => import('@playwright/test').Locator} */
const locate = (frame, selector) => untracked(() => frame.locator(selector));

/** @type {(frame: Frame) => string} A test may change it at any time, and it has no getter. */
function testIdAttribute(frame) {
  const selector = Reflect.get(untracked(() => frame.getByTestId('x')), '_selector');
  // A list of attributes is in quotes.
  return /\["?([^"=\]]+)"?=/.exec(selector)?.[1] ?? 'data-testid';
}

/** @type {(frame: Frame, owner: string | null) => Promise<Frame>} */
async function contentFrame(frame, owner) {
  if (!owner) return frame;
  const [element] = await locate(frame, owner).elementHandles();
  const inner = await element?.contentFrame();
  if (!inner) throw new Error('no such frame');
  return inner;
}

/** @type {(frame: Frame, method: string, values: unknown[]) => Promise<unknown>} */
async function probe(frame, method, values) {
  const call = `globalThis[Symbol.for('tenure.probe')]?.callAsJson(...${JSON.stringify([method, values])})`;
  let reply = await frame.evaluate(call);
  // Element numbers from another document would name other elements.
  if (reply === undefined && (method === 'snapshotWithMatches' || method === 'queryTogether')) {
    probeSource ??= readFileSync(join(__dirname, 'probe.js'), 'utf8');
    const options = JSON.stringify({ context: 0, testIdAttribute: testIdAttribute(frame) });
    reply = await frame.evaluate(
      `globalThis[Symbol.for('tenure.probe')] = (${probeSource})(${options}).probe, ${call}`,
    );
  }
  if (typeof reply !== 'string') throw new Error('the document changed');
  return reply;
}

/** @param {Element[]} elements Whether the first is under a dialog or a banner. Runs in the page. */
function isUnderOverlay([element]) {
  if (!element) return false;
  const { x, y, width, height } = element.getBoundingClientRect();
  const layers = [...document.querySelectorAll('dialog:modal, [aria-modal=true]')];
  for (let top = document.elementFromPoint(x + width / 2, y + height / 2); top; top = top.parentElement) {
    if (top.matches('dialog, [role=dialog]') || getComputedStyle(top).position === 'fixed') layers.push(top);
  }
  return layers.some((layer) => layer.getClientRects().length > 0 && !layer.contains(element));
}

/** @type {Record<string, (frame: Frame, query: any) => Promise<unknown>>} */
const HANDLERS = {
  count: (frame, { selectors }) =>
    Promise.all(selectors.map((/** @type {string} */ each) => locate(frame, each).count())),

  // On a handle, so that it is not taken for one of the test's own clicks.
  async open(frame, { selector, timeouts }) {
    const [element] = await locate(frame, selector).elementHandles();
    await element.click({ timeout: timeouts.click });
    return true;
  },

  escape: (frame) => frame.page().keyboard.press('Escape').then(() => true),

  // A trial click runs the suite's own locator handlers, which may clear the cover.
  async isCovered(frame, { selector, wait }) {
    const element = locate(frame, selector).first();
    if (!(await element.evaluateAll(isUnderOverlay))) return false;
    return await element.click({ trial: true, timeout: wait }).then(
      () => false,
      () => element.evaluateAll(isUnderOverlay),
    );
  },

  isNotASelect: (frame, { selector }) =>
    locate(frame, selector).evaluateAll(([it]) => Boolean(it) && !it.closest('select, label')),

  hold: (frame, { timeouts }) => holdRequests(frame.page(), timeouts.batch),

  isHolding: async (frame) => isHolding(frame.page().context()),

  isPassword: (frame, { selector }) =>
    locate(frame, selector).evaluateAll((all) =>
      all.some((field) => field.matches('[type=password], [autocomplete*=password]')),
    ),

  async repairScreenshot(frame, { selector, secrets, timeouts }) {
    const page = frame.page();
    const showsSecret = (/** @type {string[]} */ values) => {
      const fields = [...document.querySelectorAll('input:not([type=password]), textarea')];
      const shown = [document.body?.innerText ?? '', ...fields.map((field) => Reflect.get(field, 'value'))];
      return values.some((value) => shown.some((text) => text.includes(value)));
    };
    const results = await Promise.all(page.frames().map((each) => each.evaluate(showsSecret, secrets)));
    if (results.includes(true)) return null;
    const element = selector && locate(frame, selector).first();
    await element?.scrollIntoViewIfNeeded({ timeout: timeouts.element }).catch(() => {});
    const box = await element?.boundingBox({ timeout: timeouts.element }).catch(() => null);
    const size = page.viewportSize();
    // An animation outlines the element without changing the document.
    const outline = (/** @type {Element} */ it) => it.animate({ outline: '3px solid #d6336c' }, { fill: 'forwards' });
    const outlined = await element?.evaluateHandle(outline, null, { timeout: timeouts.element }).catch(() => null);
    const jpeg = await page
      .screenshot({ type: 'jpeg', quality: 50, scale: 'css', caret: 'initial', timeout: timeouts.screenshot })
      .finally(() => outlined?.evaluate((/** @type {Animation} */ animation) => animation.cancel()));
    const fractions = box && size && [box.x / size.width, box.y / size.height, box.width / size.width, box.height / size.height];
    return { jpeg: jpeg.toString('base64'), mark: fractions?.map((/** @type {number} */ each) => each * 100) };
  },

  async activity(frame) {
    const page = frame.page();
    let isNavigating = false;
    const sample = (/** @type {Frame} */ each) =>
      each.evaluate("globalThis[Symbol.for('tenure.activity')]?.()").catch(() => void (isNavigating = true));
    const documents = await Promise.all([...new Set([page.mainFrame(), frame])].map(sample));
    const hasOtherCall = Boolean(runningCalls.get(page));
    return { url: page.url(), isNavigating, hasOtherCall, documents: documents.filter(Boolean) };
  },

  async requests(frame, { from, allTabs }) {
    const all = [...(requestLogs.get(frame.page().context())?.values() ?? [])];
    const wanted = all.filter(({ page }) => allTabs || page === frame.page());
    return [now(), wanted.slice(from).map(({ data }) => data)];
  },

  probe: async (frame, { owner, method, values }) => probe(await contentFrame(frame, owner), method, values),
};

/** @type {(frame: Frame, query: { type: string, timeouts: { reply: number } }) => Promise<object>} */
async function answer(frame, query) {
  /** @type {NodeJS.Timeout | undefined} */
  let timer;
  const timeout = new Promise((_, reject) => (timer = setTimeout(reject, query.timeouts.reply, 'no answer')));
  try {
    return { value: await Promise.race([HANDLERS[query.type](frame, query), timeout]) };
  } catch (error) {
    // The further lines are a stack or a call log.
    return { error: String(error).split('\n')[0], isClosed: frame.page().isClosed() || frame.isDetached() };
  } finally {
    clearTimeout(timer);
  }
}

/** @type {<T>(frame: Frame, run: () => Promise<T>) => Promise<T>} Another call may wait for it. */
async function whileRunning(frame, run) {
  const page = frame.page();
  const add = (/** @type {number} */ count) => runningCalls.set(page, (runningCalls.get(page) ?? 0) + count);
  callsStarted += 1;
  add(1);
  try {
    return await run();
  } finally {
    add(-1);
  }
}

module.exports = { HANDLERS, answer, locate, probe, testIdAttribute, watchContext, watchRequests, whileRunning };
