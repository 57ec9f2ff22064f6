// A scripted stand-in for a model, driving a real Playwright MCP server, so that tests read
// recordings that the real tool wrote.
//
//   node agent.mjs VERSION FOLDER < calls.json
//
// Each call is [tool, arguments]. In place of a ref, `on` gives texts to find in the latest
// snapshot, each at or after the line of the one before; `$1` in a `text` is what `capture`, a
// regular expression, found in that snapshot. The run leaves `jsonrpc.jsonl` and a session folder.

import { spawn } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';

const [version, folder, ...serverOptions] = process.argv.slice(2);
const calls = JSON.parse(readFileSync(0, 'utf8'));
const home = dirname(createRequire(import.meta.url).resolve(`mcp-${version}/package.json`));
const refKey = version === '0.0.86' ? 'target' : 'ref';

mkdirSync(folder, { recursive: true });
const log = join(folder, 'jsonrpc.jsonl');
writeFileSync(log, '');
const options = ['--headless', '--isolated', '--no-sandbox', '--save-session', '--caps=testing'];
const browser = ['--browser', 'chromium', '--executable-path', process.env.CHROME_PATH];
const server = spawn(
  process.execPath,
  [join(home, 'cli.js'), ...options, ...browser, '--output-dir', '.playwright-mcp', ...serverOptions],
  { cwd: folder, stdio: ['pipe', 'pipe', 'inherit'] },
);
const replies = createInterface({ input: server.stdout })[Symbol.asyncIterator]();

let lastId = 0;
function send(message) {
  const line = `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;
  appendFileSync(log, line);
  server.stdin.write(line);
}

async function request(method, params) {
  send({ id: ++lastId, method, params });
  for (;;) {
    const { value: line, done } = await replies.next();
    if (done) throw new Error('the MCP server stopped');
    appendFileSync(log, `${line}\n`);
    const message = JSON.parse(line);
    if (message.id === lastId && !message.method) return message.result;
  }
}

let snapshot = '';
async function call(tool, values) {
  const result = await request('tools/call', { name: `browser_${tool}`, arguments: values });
  const { text } = result.content[0];
  const link = /\[Snapshot\]\((.+)\)/.exec(text);
  const seen = link ? readFileSync(resolve(folder, link[1]), 'utf8') : /```yaml\n([^]*?)```/.exec(text)?.[1];
  if (seen && !/<changed>|\[unchanged\]/.test(seen)) snapshot = seen;
  return { text, failed: Boolean(result.isError) };
}

function withRefs({ on, capture, fails: _, ...values }) {
  if (values.fields) values.fields = values.fields.map(withRefs);
  if (capture) values.text = values.text.replace('$1', new RegExp(capture).exec(snapshot)[1]);
  if (!on) return values;
  let lines = snapshot.split('\n');
  for (const part of [on].flat()) {
    const index = lines.findIndex((line) => line.includes(part));
    if (index < 0) throw new Error(`no "${part}" in the snapshot:\n${snapshot}`);
    lines = lines.slice(index);
  }
  const ref = /\[ref=(\w+)\]/.exec(lines[0])?.[1];
  if (!ref) throw new Error(`no ref in "${lines[0]}" of the snapshot:\n${snapshot}`);
  const element = values.name ? {} : { element: 'the element' };
  return { ...element, ...values, [refKey]: ref };
}

try {
  const clientInfo = { name: 'scripted-agent', version: '1' };
  await request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
  send({ method: 'notifications/initialized' });
  for (const [tool, values = {}] of calls) {
    const { text, failed } = await call(tool, withRefs(values));
    if (failed !== Boolean(values.fails)) throw new Error(`browser_${tool} went otherwise:\n${text}`);
  }
  await call('close', {});
  // Older servers write the session a second after the last call.
  await new Promise((done) => setTimeout(done, version === '0.0.86' ? 200 : 1500));
} finally {
  server.kill();
}
