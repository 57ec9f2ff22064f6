// Most of the tests' processor time is Node compiling Playwright's bundles, in thousands of
// processes. Node 20 has no compile cache of its own.

const { readFileSync, renameSync, writeFileSync } = require('node:fs');
const Module = require('node:module');
const { basename, dirname, join } = require('node:path');
const { setFlagsFromString } = require('node:v8');
const { Script, constants } = require('node:vm');

// These processes end before optimised code pays for its making.
setFlagsFromString('--no-turbofan');
setFlagsFromString('--semi-space-growth-factor=16');

const compile = Module.prototype._compile;

Module.prototype._compile = function (source, file, ...rest) {
  const isBundle = source.length > 100_000 && /node_modules.playwright/.test(file);
  if (!isBundle) return compile.call(this, source, file, ...rest);
  const role = process.env.TEST_WORKER_INDEX || /process/i.test(basename(process.argv[1] ?? '')) ? 'worker' : 'main';
  const cache = join(process.env.TEST_COMPILE_CACHE, [process.version, role, source.length, basename(file)].join('-'));
  let cachedData;
  try {
    cachedData = readFileSync(cache);
  } catch {
    // Late, so that it has the functions that were called too.
    process.once('exit', () => {
      writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
      renameSync(`${cache}.${process.pid}`, cache);
    });
  }
  const options = { filename: file, cachedData, importModuleDynamically: constants?.USE_MAIN_CONTEXT_DEFAULT_LOADER };
  const script = new Script(Module.wrap(source), options);
  return script.runInThisContext().call(this.exports, this.exports, Module.createRequire(file), this, file, dirname(file));
};
