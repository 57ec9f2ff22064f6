// Answers tenure's questions about the page of a running test.

const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { untracked } = require('./locator-calls.cjs');

/** @typedef {import('@playwright/test').Frame} Frame */
/** @typedef {import('@playwright/test').Page} Page */
/** @typedef {import('@playwright/test').Request} Request */
/** @typedef {{ pending: Set<Request>, failed: object[], acting: number }} Traffic */

/** A page that shows a native dialog answers nothing. */
const ANSWER_LIMIT_MS = 20_000;
const AWAITED = ['document', 'script', 'xhr', 'fetch'];

/** @type {WeakMap<Page, Traffic>} */
const traffic = new WeakMap();
/** @type {string | undefined} */
let probeSource;

/** @type {(page: Page) => Traffic} */
function trafficOf(page) {
  const known = traffic.get(page) ?? { pending: new Set(), failed: [], acting: 0 };
  traffic.set(page, known);
  return known;
}

/** @param {import('@playwright/test').BrowserContext} context */
async function watchContext(context) {
  /** @type {(request: Request, note: (known: Traffic) => void) => void} */
  function about(request, note) {
    try {
      if (AWAITED.includes(request.resourceType())) note(trafficOf(request.frame().page()));
    } catch {
      // A service worker's request, or a popup's first, has no frame.
    }
  }
  /** @type {(request: Request, status: number) => object} */
  const failure = (request, status) => ({
    url: request.url(),
    status,
    isPage: request.isNavigationRequest(),
  });
  context.on('request', (request) =>
    about(request, (known) => {
      if (request.isNavigationRequest() && !request.frame().parentFrame()) {
        known.failed = [];
        known.pending.clear();
      }
      known.pending.add(request);
    }),
  );
  context.on('response', (response) =>
    about(response.request(), ({ failed }) => {
      if (response.status() >= 400) failed.push(failure(response.request(), response.status()));
    }),
  );
  context.on('requestfinished', (request) =>
    about(request, ({ pending }) => pending.delete(request)),
  );
  context.on('requestfailed', (request) =>
    about(request, ({ pending, failed }) => {
      pending.delete(request);
      if (!/abort|cancel/i.test(request.failure()?.errorText ?? ''))
        failed.push(failure(request, 0));
    }),
  );
  await context.addInitScript({ path: join(__dirname, 'stir.js') });
}

/** @type {(frame: Frame, selector: string) => import('@playwright/test').Locator} */
const locate = (frame, selector) => untracked(() => frame.locator(selector));

/** @type {(frame: Frame) => string} A test may change it at any time, and no getter tells. */
function testIdAttribute(frame) {
  const selector = Reflect.get(
    untracked(() => frame.getByTestId('x')),
    '_selector',
  );
  return /\[([^=\]]+)=/.exec(selector)?.[1] ?? 'data-testid';
}

/** @type {(frame: Frame, owner: string | null) => Promise<Frame>} */
async function enter(frame, owner) {
  if (!owner) return frame;
  const [element] = await locate(frame, owner).elementHandles();
  const inner = await element?.contentFrame();
  if (!inner) throw new Error('no such frame');
  return inner;
}

/** @type {(frame: Frame, method: string, values: unknown[]) => Promise<unknown>} */
async function probe(frame, method, values) {
  const call = `globalThis[Symbol.for('tenure.probe')]?.reply(...${JSON.stringify([method, values])})`;
  let reply = await frame.evaluate(call);
  // Element numbers from another document would name other elements.
  if (reply === undefined && (method === 'look' || method === 'compare')) {
    probeSource ??= readFileSync(join(__dirname, 'probe.js'), 'utf8');
    const options = JSON.stringify({ context: 0, testIdAttribute: testIdAttribute(frame) });
    reply = await frame.evaluate(
      `globalThis[Symbol.for('tenure.probe')] = (${probeSource})(${options}).probe, ${call}`,
    );
  }
  if (typeof reply !== 'string') throw new Error('the document changed');
  return reply;
}

/** @type {Record<string, (frame: Frame, question: any) => Promise<unknown>>} */
const HANDLERS = {
  count: (frame, { selectors }) =>
    Promise.all(selectors.map((/** @type {string} */ each) => locate(frame, each).count())),

  // On a handle, so that it is not taken for one of the test's own clicks.
  async open(frame, { selector }) {
    const [element] = await locate(frame, selector).elementHandles();
    await element.click({ timeout: 2000 });
    return true;
  },

  isPassword: (frame, { selector }) =>
    locate(frame, selector).evaluateAll((all) =>
      all.some((field) => field.matches('[type=password], [autocomplete*=password]')),
    ),

  async picture(frame, { selector, secrets }) {
    const page = frame.page();
    const showsSecret = (/** @type {string[]} */ values) => {
      const fields = [...document.querySelectorAll('input:not([type=password]), textarea')];
      const shown = [document.body?.innerText ?? '', ...fields.map((field) => Reflect.get(field, 'value'))];
      return values.some((value) => shown.some((text) => text.includes(value)));
    };
    const tells = await Promise.all(page.frames().map((each) => each.evaluate(showsSecret, secrets)));
    if (tells.includes(true)) return null;
    const element = selector && locate(frame, selector).first();
    await element?.scrollIntoViewIfNeeded({ timeout: 500 }).catch(() => {});
    const [box, size] = [await element?.boundingBox({ timeout: 500 }).catch(() => null), page.viewportSize()];
    const jpeg = await page.screenshot({ type: 'jpeg', quality: 50, scale: 'css', caret: 'initial', timeout: 2000 });
    const share = box && size && [box.x / size.width, box.y / size.height, box.width / size.width, box.height / size.height];
    return { jpeg: jpeg.toString('base64'), mark: share?.map((/** @type {number} */ each) => each * 100) };
  },

  async pulse(frame) {
    const { pending, failed, acting } = trafficOf(frame.page());
    const ask = (/** @type {Frame} */ each) =>
      each.evaluate("globalThis[Symbol.for('tenure.stir')]?.()").catch(() => undefined);
    const frames = (
      await Promise.all([...new Set([frame.page().mainFrame(), frame])].map(ask))
    ).filter(Boolean);
    return { url: frame.page().url(), requests: pending.size + acting, failed, frames };
  },

  probe: async (frame, { owner, method, values }) =>
    probe(await enter(frame, owner), method, values),
};

/** @type {(frame: Frame, question: { ask: string }) => Promise<object>} */
async function answer(frame, question) {
  /** @type {NodeJS.Timeout | undefined} */
  let timer;
  const late = new Promise(
    (_, reject) => (timer = setTimeout(reject, ANSWER_LIMIT_MS, 'no answer')),
  );
  try {
    return { value: await Promise.race([HANDLERS[question.ask](frame, question), late]) };
  } catch (error) {
    return { fault: String(error), isClosed: frame.page().isClosed() || frame.isDetached() };
  } finally {
    clearTimeout(timer);
  }
}

/** @type {<T>(frame: Frame, act: () => Promise<T>) => Promise<T>} Another use may wait for it. */
async function whileActing(frame, act) {
  const known = trafficOf(frame.page());
  known.acting += 1;
  try {
    return await act();
  } finally {
    known.acting -= 1;
  }
}

module.exports = { HANDLERS, answer, locate, probe, testIdAttribute, watchContext, whileActing };
