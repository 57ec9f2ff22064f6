// Prints where the Playwright of the current folder keeps its parts, or null if there is none.

const { readFileSync } = require('node:fs');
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

const installation = attempt(() => {
  const test = folderOf('@playwright/test', process.cwd());
  // Another tool's playwright-core may be the one at the top of node_modules.
  const runner = folderOf('playwright', test);
  const core = folderOf('playwright-core', runner);
  return {
    test,
    runner,
    core,
    version: require(join(test, 'package.json')).version,
    engine: attempt(() => engineSource(core)),
    browser: process.argv.includes('browser')
      ? attempt(() => require(core).chromium.executablePath())
      : undefined,
  };
});
console.log(JSON.stringify(installation ?? null));
