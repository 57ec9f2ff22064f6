// Does a flow in the browser at TENURE_CDP_URL, through a real tool and with no model.
// Usage: node drive.mjs TOOL FLOW.json, where each step is [verb, role, name, value].
// TENURE_TEST_TOOLS is the folder that `scripts/test-agents` installs the other tools in.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';

const [tool, file] = process.argv.slice(2);
const steps = JSON.parse(readFileSync(file, 'utf8'));
const { TENURE_CDP_URL: address, TENURE_TEST_TOOLS: folder } = process.env;

/** Reads snapshots until one has the element, and returns what `id` captures in its line. */
async function findIn(snapshot, role, name, id) {
  for (let tries = 0; tries < 100; tries++, await sleep(100)) {
    const line = (await snapshot()).split('\n').find((it) => it.includes(` ${role} "${name}`));
    if (line) return line.match(id)[1];
  }
  throw new Error(`no ${role} "${name}"`);
}

const tools = {
  async playwright() {
    const { chromium } = await import('@playwright/test');
    const browser = await chromium.connectOverCDP(address);
    const page = browser.contexts()[0].pages()[0];
    for (const [verb, role, name, value] of steps) {
      if (verb === 'open') await page.goto(role);
      else await (role === 'css' ? page.locator(name) : page.getByRole(role, { name })).first()[verb](value);
    }
    await browser.close();
  },

  async puppeteer() {
    const browser = await createRequire(`${folder}/`)('puppeteer-core').connect({ browserWSEndpoint: address });
    const page = await browser.newPage();
    for (const [verb, role, name, value] of steps) {
      const locator = page.locator(`::-p-aria([name="${name}"][role="${role}"])`);
      await (verb === 'open' ? page.goto(role) : value ? locator.fill(value) : locator.click());
    }
    await browser.close();
  },

  async 'agent-browser'() {
    const run = (...args) =>
      execFileSync(`${folder}/node_modules/.bin/agent-browser`, ['--session', `s${process.pid}`, '--cdp', address, ...args], { encoding: 'utf8' });
    for (const [verb, role, name, value] of steps) {
      if (verb === 'open') run('open', role);
      else run(verb.replace('Option', ''), `@${await findIn(() => run('snapshot'), role, name, /ref=(e\d+)/)}`, ...(value ? [value] : []));
    }
    run('close');
  },

  async 'chrome-devtools-mcp'() {
    const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
    const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
    const args = ['--wsEndpoint', address, '--no-usage-statistics', '--no-performance-crux', '--no-page-id-routing'];
    const env = { ...process.env, CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' };
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StdioClientTransport({ command: `${folder}/node_modules/.bin/chrome-devtools-mcp`, args, env, stderr: 'ignore' }));
    const call = async (name, given = {}) => {
      const { content, isError } = await client.callTool({ name, arguments: given });
      if (isError) throw new Error(content[0].text);
      return content[0].text;
    };
    for (const [verb, role, name, value] of steps) {
      if (verb === 'open') await call('navigate_page', { url: role });
      else await call(value ? 'fill' : 'click', { uid: await findIn(() => call('take_snapshot'), role, name, /uid=(\S+)/), value });
    }
    await client.close();
  },

  // It clicks by coordinates, and chooses an option by script.
  async 'browser-use'() {
    const input = `
import time
def find(role, name):
    for _ in range(100):
        for node in cdp('Accessibility.getFullAXTree')['nodes']:
            if node.get('role', {}).get('value') == role and node.get('name', {}).get('value', '').startswith(name):
                return node['backendDOMNodeId']
        time.sleep(0.1)
for verb, role, name, value in [(step + ['', ''])[:4] for step in ${JSON.stringify(steps)}]:
    if verb == 'open':
        new_tab(role)
        continue
    box = cdp('DOM.getBoxModel', backendNodeId=find(role, name))['model']['content']
    x, y = (box[0] + box[4]) / 2, (box[1] + box[5]) / 2
    if verb == 'selectOption':
        js(f'document.elementFromPoint({x}, {y}).value = {value!r}')
    else:
        click_at_xy(x, y)
    if verb == 'fill':
        type_text(value)
    time.sleep(0.4)
`;
    const quiet = { ANONYMIZED_TELEMETRY: 'false', BROWSER_USE_NO_UPDATE_CHECK: '1' };
    const env = { ...process.env, ...quiet, BU_CDP_WS: address, BU_NAME: `s${process.pid}` };
    execFileSync(`${folder}/browser-use/bin/browser-use`, { input, env });
    execFileSync(`${folder}/browser-use/bin/browser-use`, ['--reload'], { env });
  },
};

await tools[tool]();
