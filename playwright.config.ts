// The repository is also the example shop's Playwright project: specs/ and tests/*.spec.ts
// hold what tenure makes of examples/shop/order-a-kettle.

import { execFileSync } from 'node:child_process';
import { defineConfig } from '@playwright/test';

const baseURL = 'http://127.0.0.1:4173';
const executablePath = execFileSync('node', ['scripts/find-browser.mjs'], { cwd: __dirname });

export default defineConfig({
  testDir: 'tests',
  webServer: { command: 'node examples/shop/server.mjs', url: `${baseURL}/sign-in` },
  use: { baseURL, launchOptions: { executablePath: executablePath.toString().trim() } },
});
