// Writes, beside this file, where the Playwright of the current folder keeps its parts, or null if
// there is none. Any arguments are then run as `playwright`, which saves starting Node again.

const { readFileSync, writeFileSync } = require('node:fs');
const { dirname, join } = require('node:path');

/** @type {(name: string, from: string) => string} */
const folderOf = (name, from) => dirname(require.resolve(`${name}/package.json`, { paths: [from] }));

/** @type {(core: string) => string | undefined} */
function engineSource(core) {
  try {
    return require(join(core, 'lib/generated/injectedScriptSource.js')).source;
  } catch {
    // Later versions bundle it: a string literal after the line that names its source file.
    const bundle = readFileSync(join(core, 'lib/coreBundle.js'), 'utf8');
    const start = bundle.indexOf('generated/injectedScriptSource.ts');
    const literal = /^\s*\w+ = (['"].{10000,}['"]);$/m.exec(bundle.slice(start, start + 2e6));
    return literal ? require('node:vm').runInNewContext(literal[1]) : undefined;
  }
}

/** @type {<T>(read: () => T) => T | undefined} */
function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const runsPlaywright = process.argv.length > 2;
const installation = attempt(() => {
  const test = attempt(() => folderOf('@playwright/test', process.cwd()));
  // Another tool's playwright-core may be the one at the top of node_modules.
  // Before 1.38, the test package was the runner itself.
  const runner = attempt(() => folderOf('playwright', test ?? process.cwd())) ?? test;
  if (!runner) return undefined;
  const core = folderOf('playwright-core', runner);
  return {
    importName: test ? '@playwright/test' : 'playwright/test',
    test: test ?? require.resolve(join(runner, 'test.js')),
    cli: join(test ?? runner, 'cli.js'),
    runner,
    core,
    version: require(join(test ?? runner, 'package.json')).version,
    engine: attempt(() => engineSource(core)),
    // Loading Playwright is slow, so this is known only where it is loaded anyway.
    browser: runsPlaywright ? attempt(() => require(core).chromium.executablePath()) : undefined,
  };
});
writeFileSync(join(__dirname, 'installation.json'), JSON.stringify(installation ?? null), { mode: 0o600 });
if (installation && runsPlaywright) require(installation.cli);
