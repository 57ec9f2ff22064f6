// Runs a chain's script with the project's Playwright. Every step and operation is first reported to
// tenure, which decides whether and how it runs.

const { compileFunction } = require('node:vm');
const { untracked } = require('./locator-calls.cjs');
const { withinCall, observe } = require('./instrument.cjs');
const { reportOperation, observeOperations, observedTimeout } = require('./operations.cjs');
const { watchRequests } = require('./queries.cjs');
const { settings } = require('./rpc.cjs');
require('./evidence.cjs');

/** @typedef {import('@playwright/test').Page} Page */
/** @typedef {import('@playwright/test').BrowserContext} BrowserContext */
/** @typedef {import('@playwright/test').Frame} Frame */
/** @typedef {import('@playwright/test').Locator} Locator */

/**
 * @typedef {object} ChainSettings
 * @property {string} file The name that stack frames give the script.
 * @property {string} script
 * @property {string[]} origins The origins that the page may go to.
 * @property {number} timeout
 * @property {number} navigationTimeout
 * @property {import('@playwright/test').LaunchOptions} launch
 * @property {string | null} cdp The DevTools address of a browser to use instead.
 * @property {({ wsEndpoint: string } & import('@playwright/test').ConnectOptions) | null} connect
 * @property {import('@playwright/test').BrowserContextOptions} context
 * @property {string} testIdAttribute
 */

/** @type {ChainSettings} */
const chain = Reflect.get(settings, 'chain');

/** @type {(page: Page) => Promise<void>} A page of another origin is replaced by a blank one. */
async function blockOtherOrigins(page) {
  const session = await page.context().newCDPSession(page);
  const { frameTree } = await session.send('Page.getFrameTree');
  session.on('Fetch.requestPaused', ({ requestId, frameId, request }) => {
    const isBlocked = frameId === frameTree.frame.id && !chain.origins.includes(new URL(request.url).origin);
    const blank = { requestId, responseCode: 200, body: btoa('<link rel="icon" href="data:,">') };
    const reply = isBlocked
      ? session.send('Fetch.fulfillRequest', blank)
      : session.send('Fetch.continueRequest', { requestId });
    reply.catch(() => {});
  });
  await session.send('Fetch.enable', { patterns: [{ resourceType: 'Document' }] });
}

/** @param {BrowserContext} context What the script's tool calls need beyond a page. */
function createTools(context) {
  /** @type {{ accept: boolean, text?: string }[]} */
  const answers = [];
  /** @type {import('@playwright/test').FileChooser | undefined} */
  let chooser;
  /** @param {import('@playwright/test').Dialog} dialog */
  function reply(dialog) {
    const { accept, text } = answers.shift() ?? { accept: false };
    if (!answers.length) context.off('dialog', reply);
    (accept ? dialog.accept(text) : dialog.dismiss()).catch(() => {});
  }
  context.on('page', (page) => page.on('filechooser', (opened) => (chooser = opened)));
  return {
    /** @type {(accept: boolean, text?: string) => void} For the next dialog. */
    queueDialogAnswer(accept, text) {
      if (answers.push({ accept, text }) === 1) context.on('dialog', reply);
    },
    /** @param {Page} page */
    async waitForDialog(page) {
      if (answers.length) await page.waitForEvent('dialog');
    },
    /** @type {(page: Page, locatorIn: (frame: Frame) => Locator) => Promise<Frame>} Else the main one. */
    async frameWith(page, locatorIn) {
      const frames = page.frames();
      const count = (/** @type {Frame} */ frame) => untracked(() => locatorIn(frame)).count().catch(() => 0);
      const counts = frames.length > 1 ? await withinCall.run(true, () => Promise.all(frames.map(count))) : [];
      return frames[counts.findIndex(Boolean)] ?? page.mainFrame();
    },
    /** @type {(page: Page, paths: string | string[]) => Promise<void>} */
    async chooseFiles(page, paths) {
      const opened = chooser ?? (await page.waitForEvent('filechooser'));
      chooser = undefined;
      await opened.setFiles(paths);
    },
  };
}

/** Loading the test runner takes as long as a short chain, so it waits until it is needed. */
function lazyExpect() {
  const load = () => require(settings.packages.test).expect.configure({ timeout: chain.timeout });
  return new Proxy(load, { apply: (_, __, values) => load()(...values), get: (_, name) => load()[name] });
}

async function main() {
  /** @type {typeof import('@playwright/test')} */
  const { chromium, selectors } = require(settings.packages.core);
  observe();
  selectors.setTestIdAttribute(chain.testIdAttribute);
  const { cdp, connect, launch } = chain;
  const remote = cdp ? chromium.connectOverCDP(cdp) : connect && chromium.connect(connect.wsEndpoint, connect);
  const browser = await (remote ?? chromium.launch(launch));
  const context = await browser.newContext(chain.context);
  context.setDefaultTimeout(chain.timeout);
  context.setDefaultNavigationTimeout(chain.navigationTimeout);
  watchRequests(context);
  const tools = createTools(context);
  /** @type {Map<Page, Promise<void>>} In the order in which they opened. */
  const tabs = new Map();
  context.on('page', (opened) => tabs.set(opened, blockOtherOrigins(opened).catch(() => {})));
  let page = await context.newPage();
  observeOperations(page);

  // When a tab has closed, the chain continues in the one that takes its place.
  async function currentPage() {
    const all = [...tabs.keys()];
    const isOpen = (/** @type {Page} */ tab) => !tab.isClosed();
    page = all.slice(all.indexOf(page)).find(isOpen) ?? all.findLast(isOpen) ?? page;
    await tabs.get(page);
    return page;
  }

  /** @type {{ isTool: boolean, run: (page: Page) => Promise<Page> }[]} */
  const steps = [];
  const scope = { steps, tools, expect: lazyExpect(), setTimeout: observedTimeout(() => page) };
  const failure = [];
  try {
    compileFunction(chain.script, Object.keys(scope), { filename: chain.file })(...Object.values(scope));
    for (const { isTool, run } of steps) {
      await reportOperation(await currentPage(), 'step', []);
      const next = await run(await currentPage());
      if (isTool) page = next;
    }
    await reportOperation(await currentPage(), 'step', []);
  } catch (thrown) {
    failure.push(thrown instanceof Error ? thrown.message : String(thrown));
  }
  await reportOperation(await currentPage(), 'end', failure);
  await browser.close();
  process.exit(0);
}

// A promise that a failed step leaves behind must not end the run before its evidence is kept.
process.on('unhandledRejection', () => {});
main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
