// Loaded with --require into the project's own `playwright test` and its workers.

const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { join } = require('node:path');
const { fileURLToPath } = require('node:url');
const { isMainThread } = require('node:worker_threads');

/**
 * @typedef {object} Settings
 * @property {Record<string, string>} overlay For each edited file, the file with its new text.
 * @property {{ port: number, token: string, tracksActivity: boolean } | null} observer
 * @property {{ test: string, runner: string, core: string }} packages Playwright's folders.
 */

/** @type {Settings} */
const settings = JSON.parse(fs.readFileSync(join(__dirname, 'settings.json'), 'utf8'));

/** Playwright compiles the edited text, while the file on disk stays as it was. */
function overlay() {
  const read = fs.readFileSync;
  /** @type {(file: fs.PathOrFileDescriptor) => fs.PathOrFileDescriptor} */
  const redirect = (file) => {
    try {
      const path = file instanceof URL ? fileURLToPath(file) : file;
      return (typeof path === 'string' && settings.overlay[fs.realpathSync.native(path)]) || file;
    } catch {
      return file;
    }
  };
  Reflect.set(fs, 'readFileSync', (/** @type {any} */ file, /** @type {any} */ options) => read(redirect(file), options));
  syncBuiltinESMExports();
}

if (Object.keys(settings.overlay).length) overlay();

// A process that a test forks inherits --require too.
const isPlaywright = Object.values(settings.packages).some((path) => process.argv[1]?.startsWith(path));
if (settings.observer && isMainThread && isPlaywright) require('./instrument.cjs').observe();
