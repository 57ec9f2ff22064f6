// Reports what the pages send, and after which of the test's steps, over a connection of its own.

const { readFileSync } = require('node:fs');
const { connect } = require('node:net');
const { join } = require('node:path');
const { createInterface } = require('node:readline');

/** @typedef {import('@playwright/test').BrowserContext} BrowserContext */
/** @typedef {import('@playwright/test').Page} Page */
/** @typedef {import('@playwright/test').Request} Request */

/** @type {import('./preload.cjs').Settings} */
const settings = JSON.parse(readFileSync(join(__dirname, 'settings.json'), 'utf8'));

/** A longer body is an upload, and counts as unreadable. */
const MAX_BODY_BYTES = 1 << 18;
const ASSETS = ['image', 'media', 'font', 'stylesheet', 'script', 'manifest'];

/** The numbers of two processes' steps never meet. */
let lastStep = process.pid * 1e6;
let current = { step: lastStep, isLoading: true, test: '', site: '' };

/** @type {import('node:net').Socket | undefined} */
let socket;
/** @type {((ruling: string) => void)[]} */
const awaitingRuling = [];

/** @type {(key: string, value: unknown) => unknown} Rust rejects a lone surrogate. */
const wellFormed = (_, value) => (typeof value === 'string' ? value.toWellFormed() : value);

/** @param {object} message */
function send(message) {
  if (!socket) {
    const { port = 0, token } = settings.observer ?? {};
    socket = connect({ port, host: '127.0.0.1', noDelay: true }).unref();
    socket.on('error', () => {});
    const lines = createInterface(socket).on('error', () => {});
    lines.on('line', (ruling) => awaitingRuling.shift()?.(ruling));
    socket.write(`${token} traffic\n`);
  }
  socket.write(`${JSON.stringify(message, wellFormed)}\n`);
}

/** @type {(test: string, held: object[]) => Promise<string>} Without an answer, they stay held. */
const askRuling = (test, held) =>
  new Promise((resolve) => {
    awaitingRuling.push(resolve);
    send({ test, held });
  });

/** @type {() => import('@playwright/test').TestInfo | undefined} */
function currentTest() {
  try {
    return process.env.TEST_WORKER_INDEX ? require(settings.packages.test).test.info() : undefined;
  } catch {
    return undefined;
  }
}

const nextStep = () => ++lastStep;

/** @type {(page: Page | undefined, isLoading: boolean, step?: number) => void} */
function beginStep(page, isLoading, step = nextStep()) {
  const site = isLoading ? '' : (page?.url() ?? current.site);
  current = { step, isLoading, test: currentTest()?.testId ?? '', site };
}

/** @param {Request} request A service worker's request, or a popup's first, has no frame. */
function frameOf(request) {
  try {
    return request.frame();
  } catch {
    return undefined;
  }
}

/** @param {Request} request */
function describeRequest(request) {
  const bytes = request.postDataBuffer();
  return {
    ...current,
    method: request.method(),
    url: request.url(),
    kind: request.resourceType(),
    isPage: request.isNavigationRequest() && !frameOf(request)?.parentFrame(),
    contentType: request.headers()['content-type'] ?? '',
    body: bytes && bytes.length > MAX_BODY_BYTES ? null : (bytes?.toString() ?? ''),
  };
}

/** @param {object} event */
const inCurrentStep = (event) => ({ ...current, ...event });

/** @type {(page: Page, listener: (event: object) => void) => void} For a change of address alone. */
function onViewChange(page, listener) {
  // A link to "#" goes nowhere. After a route in the hash, apps keep state that changes by itself.
  const view = (/** @type {string} */ url) => url.replace(/#$/, '').replace(/(#[^?]*)\?.*/, '$1');
  let [address, isLoading] = [view(page.url()), false];
  page.on('request', (request) => {
    isLoading ||= request.isNavigationRequest() && frameOf(request) === page.mainFrame();
  });
  page.on('framenavigated', (frame) => {
    if (frame !== page.mainFrame()) return;
    const url = view(frame.url());
    if (!isLoading && url !== address) listener(inCurrentStep({ method: 'VIEW', url, body: '' }));
    [address, isLoading] = [url, false];
  });
}

/** @param {BrowserContext} context */
function reportTraffic(context) {
  const report = (/** @type {object} */ sent) => send({ test: current.test, sent });
  beginStep(undefined, true);
  context.on('request', (request) => {
    if (!ASSETS.includes(request.resourceType()) && !request.redirectedFrom()) report(describeRequest(request));
  });
  context.on('page', (page) => {
    onViewChange(page, report);
    reportTypedPasswords(page);
    page.on('websocket', (connection) =>
      connection.on('framesent', ({ payload }) => {
        const body = typeof payload === 'string' ? payload : null;
        report(inCurrentStep({ method: 'WS', url: connection.url(), body }));
      }),
    );
  });
}

/** @type {(frame: import('@playwright/test').Frame) => Promise<boolean>} */
async function isPasswordFocused(frame) {
  const focused = await frame.evaluateHandle(() => {
    let element = document.activeElement ?? document.documentElement;
    while (element.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  });
  const inner = await focused.contentFrame();
  if (inner) return isPasswordFocused(inner);
  return focused.evaluate((field) => field.matches('[type=password], [autocomplete*=password]'));
}

/** @param {Page} page The keyboard uses no locator, so tenure would not see a password that it types. */
function reportTypedPasswords(page) {
  for (const method of /** @type {const} */ (['type', 'insertText'])) {
    const type = page.keyboard[method].bind(page.keyboard);
    page.keyboard[method] = async (text, /** @type {{ delay?: number }[]} */ ...options) => {
      if (await isPasswordFocused(page.mainFrame()).catch(() => false)) send({ test: current.test, password: text });
      return type(text, ...options);
    };
  }
}

/** @param {any} page Navigations, keys and the mouse are steps too, though they use no locator. */
function countOtherSteps(page) {
  /** @type {(owner: object, methods: string[], isLoading: boolean) => void} */
  function wrap(owner, methods, isLoading) {
    const prototype = Object.getPrototypeOf(owner);
    for (const method of methods) {
      const original = prototype[method];
      prototype[method] = function (/** @type {unknown[]} */ ...values) {
        beginStep(undefined, isLoading);
        return original.apply(this, values);
      };
    }
  }
  wrap(page, ['goto', 'reload', 'goBack', 'goForward'], true);
  wrap(page.keyboard, ['press', 'type', 'insertText', 'down'], false);
  wrap(page.mouse, ['click', 'dblclick', 'down'], false);
}

module.exports = {
  askRuling,
  beginStep,
  countOtherSteps,
  currentTest,
  describeRequest,
  frameOf,
  inCurrentStep,
  nextStep,
  onViewChange,
  reportTraffic,
  settings,
  wellFormed,
};
