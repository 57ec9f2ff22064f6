// Serves one experiment on 127.0.0.1, to try by hand or from a test.
//
//   node serve.mjs NAME [VARIANT] [PORT]   the default port, 0, picks a free one
//
//   POST /reset?variant=X   empty the log, and switch to X if it is given
//   GET /received           the log, as a JSON list of { action, values }

import { experiments } from './experiments.mjs';
import { ORIGINAL } from './server.mjs';

const [name = '', variant = ORIGINAL, port = '0'] = process.argv.slice(2);
try {
  if (!Object.hasOwn(experiments, name)) {
    throw new Error(`Usage: node serve.mjs ${Object.keys(experiments).join('|')} [VARIANT] [PORT]`);
  }
  const server = await experiments[name].start(Number(port));
  server.switchTo(variant);
  console.log(`Serving ${name} (${variant}) on ${server.origin}`);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(2);
}
