// Starts `tenure mcp` under the official client, and makes the call on each line of its input.

import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: 'test', version: '1' });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
console.log(JSON.stringify(await client.listTools()));
for await (const line of createInterface({ input: process.stdin })) {
  const options = { onprogress() {}, resetTimeoutOnProgress: true };
  console.log(JSON.stringify(await client.callTool(JSON.parse(line), undefined, options)));
}
await client.close();
