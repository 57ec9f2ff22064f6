// The further questions that tenure asks of a chain's page: its requests, its looks, its markup.

const { HANDLERS, locate, probe } = require('./queries.cjs');

/** @typedef {import('@playwright/test').Request} Request */

/** @param {import('@playwright/test').BrowserContext} context */
function watchRequests(context) {
  const began = performance.now();
  const now = () => Math.round(performance.now() - began);
  /** @type {Map<Request, Record<string, unknown>>} */
  const log = new Map();
  /** @type {(request: Request, news: object) => void} */
  const update = (request, news) => void Object.assign(log.get(request) ?? {}, news);
  /** @param {Request} request A popup's first request has no frame yet. */
  function isPage(request) {
    try {
      return request.isNavigationRequest() && !request.frame().parentFrame();
    } catch {
      return true;
    }
  }
  context.on('request', (request) => {
    const about = { method: request.method(), url: request.url(), kind: request.resourceType() };
    log.set(request, { ...about, isPage: isPage(request), started: now() });
  });
  context.on('response', (response) => update(response.request(), { status: response.status(), answered: now() }));
  context.on('requestfinished', (request) => update(request, { ended: now() }));
  context.on('requestfailed', (request) => update(request, { error: request.failure()?.errorText, ended: now() }));
  HANDLERS.requests = async (_, { from }) => [...log.values()].slice(from);
}

HANDLERS.conceal = (frame, { values }) =>
  Promise.all(
    frame.page().frames().map(async (each) => {
      await probe(each, 'look', [null]);
      await probe(each, 'conceal', [values]);
    }),
  );

HANDLERS.screenshot = async (frame, { selector }) => {
  const subject = selector ? locate(frame, selector).first() : frame.page();
  return (await subject.screenshot({ timeout: 3000 })).toString('base64');
};

HANDLERS.markup = (frame) => frame.page().content();

HANDLERS.reopen = async (frame, { url }) => Boolean(await frame.goto(url).catch(() => null));

module.exports = { watchRequests };
