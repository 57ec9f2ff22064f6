// Prints the path of a Chromium for the tests, or exits with 1 if there is none.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from '@playwright/test';

// The headless shell starts in two thirds of the time, and the tests start hundreds of browsers.
const names = [
  ...['chromium-headless-shell', 'chromium', 'chromium-browser'],
  ...['google-chrome', 'google-chrome-stable'],
];
const folders = (process.env.PATH ?? '').split(delimiter);
const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name)));
const found = [process.env.CHROME_PATH ?? '', chromium.executablePath(), ...onPath].find(existsSync);

if (found) console.log(found);
else process.exitCode = 1;
