// Playwright presents client certificates through a local proxy, which it starts for a browser
// context. This keeps one for the replay's own contexts. It prints the proxy's address, and runs
// until its input closes.

const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const [library, endpoint, project] = process.argv.slice(2);
/** @type {typeof import('@playwright/test')} */
const { chromium } = require(library);

async function startProxy() {
  // As config.mjs described it: a certificate's parts are files with absolute paths.
  const use = JSON.parse(readFileSync(join(__dirname, 'config.json'), 'utf8')).projects[project].allOptions;
  const browser = await chromium.connectOverCDP(endpoint);
  try {
    const context = await browser.newContext({
      clientCertificates: use.clientCertificates,
      ignoreHTTPSErrors: use.ignoreHTTPSErrors,
      proxy: use.proxy ?? use.launchOptions.proxy,
    });
    // The proxy is private API. Taken from its context, it is not closed with it.
    const owner = Reflect.get(context, '_connection').toImpl(context);
    const { server } = owner._clientCertificatesProxy.proxySettings();
    owner._clientCertificatesProxy = undefined;
    return server;
  } finally {
    // This only disconnects. While attached, Playwright would answer dialogs and hold up new tabs.
    await browser.close();
  }
}

process.stdin.on('end', () => process.exit(0)).resume();
startProxy().then(console.log, (error) => {
  console.error(error.message);
  process.exit(1);
});
