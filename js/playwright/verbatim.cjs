// Runs recorded code that could not be lowered, with the project's Playwright attached to the
// replay's own page. One JSON request a line comes in, one reply a line goes out.

const { createInterface } = require('node:readline');

const [library, endpoint, marker, testIdAttribute] = process.argv.slice(2);
/** @type {typeof import('@playwright/test')} */
const { chromium, expect, selectors } = require(library);

/** Tells which values are passwords, whatever way the code finds and fills its fields. */
function watchPasswords() {
  addEventListener(
    'input',
    (event) => {
      const [field] = event.composedPath();
      if (field instanceof HTMLInputElement && field.type === 'password') {
        Reflect.get(window, 'tenurePassword')(field.value);
      }
    },
    true,
  );
}

async function main() {
  selectors.setTestIdAttribute(testIdAttribute);
  const [context] = (await chromium.connectOverCDP(endpoint)).contexts();
  const pages = await Promise.all(
    context.pages().map(async (page) => {
      const { targetInfo } = await (await context.newCDPSession(page)).send('Target.getTargetInfo');
      return targetInfo.targetId === marker ? [page] : [];
    }),
  );
  const [page] = pages.flat();
  // Without a listener Playwright would dismiss the dialogs that the replay answers.
  context.on('dialog', () => {});
  /** @type {string[]} */
  const passwords = [];
  await page.exposeFunction('tenurePassword', (/** @type {string} */ value) => passwords.push(value));
  await page.addInitScript(watchPasswords);
  await Promise.all(page.frames().map((frame) => frame.evaluate(watchPasswords).catch(() => {})));

  const goto = page.goto.bind(page);
  for await (const line of createInterface({ input: process.stdin })) {
    const { code, timeout, baseUrl } = JSON.parse(line);
    page.goto = (url, options) => goto(new URL(url, baseUrl).href, options);
    page.setDefaultTimeout(timeout);
    let error;
    try {
      const run = new Function('page', 'expect', `return (async () => {${code}\n})()`);
      await run(page, expect.configure({ timeout }));
    } catch (thrown) {
      error = thrown instanceof Error ? thrown.message : String(thrown);
    }
    // A round trip, so that the last input has been reported.
    await page.title().catch(() => {});
    process.stdout.write(`\ntenure:${JSON.stringify({ error, passwords: passwords.splice(0) })}\n`);
  }
  process.exit(0);
}

void main();
