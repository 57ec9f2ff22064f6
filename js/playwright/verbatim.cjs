// Runs recorded code that could not be lowered, with the project's Playwright attached to the
// replay's own page. One JSON request a line comes in, one reply a line goes out.

const { copyFile, mkdir } = require('node:fs/promises');
const { basename, dirname, join } = require('node:path');
const { createInterface } = require('node:readline');

const [library, endpoint, testIdAttribute, baseURL, downloads, certificateProxy] = process.argv.slice(2);
/** @type {typeof import('@playwright/test')} */
const { chromium, expect, request, selectors } = require(library);

/** Tells which values are passwords, whatever way the code finds and fills its fields. */
function watchPasswords() {
  /** @param {unknown} field */
  const report = (field) =>
    field instanceof HTMLInputElement && field.type === 'password' && field.value
      ? Reflect.get(window, 'tenurePassword')(field.value)
      : undefined;
  // A script can set a value without any event, so all fields are read before they can go.
  const sweep = () => Promise.all([...document.querySelectorAll('input')].map(report));
  Reflect.set(window, 'tenureSweep', sweep);
  addEventListener('input', (event) => report(event.composedPath()[0]), true);
  for (const type of ['click', 'submit', 'beforeunload']) addEventListener(type, sweep, true);
}

/**
 * An attached Playwright knows neither the test's base URL nor the cookies of a browser context
 * that it did not create.
 * @param {import('@playwright/test').Page} page
 * @param {string} baseURL
 */
async function actAsUnderTest(page, baseURL) {
  const context = page.context();
  const session = await context.newCDPSession(page);
  const goto = page.goto.bind(page);
  page.goto = (url, options) => goto(new URL(url, baseURL).href, options);
  Object.assign(Reflect.get(context, '_options') ?? {}, { baseURL });

  context.clearCookies = async () => void (await session.send('Network.clearBrowserCookies'));
  context.addCookies = async (cookies) => {
    const sent = cookies.map(({ name, value, url, domain, path, httpOnly, secure }) => {
      return { name, value, url, domain, path, httpOnly, secure };
    });
    await session.send('Network.setCookies', { cookies: sent });
  };
  context.cookies = async () => {
    const { cookies } = await session.send('Network.getAllCookies');
    return cookies.map((cookie) => ({ ...cookie, sameSite: 'Lax', partitionKey: undefined }));
  };
  // `get`, `post` and the others go through `fetch`.
  page.request.fetch = async (url, options) => {
    const storageState = { cookies: await context.cookies(), origins: [] };
    // That proxy verifies the server, and shows a self-signed certificate.
    const route = certificateProxy ? { proxy: { server: certificateProxy }, ignoreHTTPSErrors: true } : {};
    const client = await request.newContext({ baseURL, storageState, ...route });
    const response = await client.fetch(url, options);
    await context.addCookies((await client.storageState()).cookies);
    return response;
  };
}

/**
 * The replay's browser saves a download in its own folder, where Playwright would not look.
 * @param {import('@playwright/test').Download} download
 */
function redirect(download) {
  const expected = download.path.bind(download);
  download.path = async () => join(downloads, basename(await expected()));
  download.saveAs = async (file) => {
    await mkdir(dirname(file), { recursive: true });
    await copyFile(await download.path(), file);
  };
}

async function main() {
  selectors.setTestIdAttribute(testIdAttribute);
  const [context] = (await chromium.connectOverCDP(endpoint)).contexts();
  // Without a listener Playwright would dismiss the dialogs that the replay answers.
  context.on('dialog', () => {});
  /** @type {string[]} */
  const passwords = [];
  /** @type {Map<string, import('@playwright/test').Page>} */
  const tabs = new Map();

  /** @param {string} target The replay's name for a tab. */
  async function attach(target) {
    for (const page of context.pages()) {
      const { targetInfo } = await (await context.newCDPSession(page)).send('Target.getTargetInfo');
      if (targetInfo.targetId !== target) continue;
      await page.exposeFunction('tenurePassword', (/** @type {string} */ value) => passwords.push(value));
      await page.addInitScript(watchPasswords);
      await Promise.all(page.frames().map((frame) => frame.evaluate(watchPasswords).catch(() => {})));
      page.on('download', redirect);
      await actAsUnderTest(page, baseURL);
      tabs.set(target, page);
      return page;
    }
    throw new Error('the tab is closed');
  }

  for await (const line of createInterface({ input: process.stdin })) {
    const { target, code, timeout } = JSON.parse(line);
    const page = tabs.get(target) ?? (await attach(target));
    page.setDefaultTimeout(timeout);
    let error;
    try {
      const run = new Function('page', 'expect', `return (async () => {${code}\n})()`);
      await run(page, expect.configure({ timeout }));
    } catch (thrown) {
      error = thrown instanceof Error ? thrown.message : String(thrown);
    }
    await Promise.allSettled(page.frames().map((frame) => frame.evaluate('tenureSweep()')));
    process.stdout.write(`\ntenure:${JSON.stringify({ error, passwords: passwords.splice(0) })}\n`);
  }
  process.exit(0);
}

void main();
