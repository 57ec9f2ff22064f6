// Serves an experiment's app on loopback, in one variant at a time, and logs what it receives.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { WRONG_CLICK } from './received.mjs';

/** @typedef {import('./received.mjs').Entry} Entry */

/**
 * @typedef {object} Visit
 * @property {string} method
 * @property {string} path
 * @property {Record<string, string>} values The query and the posted form.
 * @property {string} cookie
 * @property {string} variant
 * @property {(action: string) => void} log Notes a request that matters, with its values.
 */

/** @typedef {{ body?: string, type?: string, status?: number, to?: string, cookie?: string }} Reply */

/**
 * An app keeps no data between requests, so a flow can run again without a reset.
 * @typedef {(visit: Visit) => Reply | undefined | Promise<Reply | undefined>} App
 */

/**
 * @typedef {object} Server
 * @property {string} origin
 * @property {(variant: string) => void} switchTo
 * @property {() => void} reset Empties the log.
 * @property {() => Entry[]} received
 * @property {() => void} close
 */

export const ORIGINAL = 'original';

/** @type {(app: App, variants: string[], port?: number) => Promise<Server>} */
export async function serve(app, variants, port = 0) {
  let variant = ORIGINAL;
  /** @type {Entry[]} */
  let received = [];

  /** @param {string} name */
  function switchTo(name) {
    if (!variants.includes(name)) {
      throw new RangeError(`There is no variant "${name}". Choose from: ${variants.join(', ')}`);
    }
    variant = name;
  }

  function reset() {
    received = [];
  }

  /** @type {(visit: Visit) => Promise<Reply>} */
  async function respond(visit) {
    switch (`${visit.method} ${visit.path}`) {
      case 'POST /reset':
        switchTo(visit.values.variant ?? variant);
        reset();
        return json({ variant });
      case 'GET /received':
        return json(received);
      case 'POST /wrong-click':
        visit.log(WRONG_CLICK);
        return { status: 204 };
      case 'GET /favicon.ico':
        return { status: 204 };
      default:
        return (await app(visit)) ?? { status: 404, body: 'Not found', type: 'text/plain' };
    }
  }

  const server = createServer(async (request, response) => {
    try {
      const url = new URL(request.url ?? '/', 'http://127.0.0.1');
      const form = new URLSearchParams(await text(request));
      const values = Object.fromEntries([...url.searchParams, ...form]);
      const reply = await respond({
        method: request.method ?? 'GET',
        path: url.pathname,
        values,
        cookie: request.headers.cookie ?? '',
        variant,
        log: (action) => received.push({ action, values }),
      });
      send(response, reply);
    } catch (error) {
      const status = error instanceof RangeError ? 400 : 500;
      send(response, { status, body: String(error), type: 'text/plain' });
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());

  return {
    origin: `http://127.0.0.1:${address.port}`,
    switchTo,
    reset,
    received: () => [...received],
    close: () => server.close().closeAllConnections(),
  };
}

/** @type {(value: unknown) => Reply} */
export const json = (value) => ({ body: JSON.stringify(value), type: 'application/json' });

/** @type {(response: import('node:http').ServerResponse, reply: Reply) => void} */
function send(response, reply) {
  response.writeHead(reply.status ?? (reply.to ? 303 : 200), {
    'content-type': `${reply.type ?? 'text/html'}; charset=utf-8`,
    'cache-control': 'no-store',
    ...(reply.to && { location: reply.to }),
    ...(reply.cookie && { 'set-cookie': reply.cookie }),
  });
  response.end(reply.body);
}
