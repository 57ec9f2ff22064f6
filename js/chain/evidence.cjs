// The queries that only a chain needs: for the evidence of a failure, and to load a page again.

const { HANDLERS, locate, probe } = require('./queries.cjs');

HANDLERS.redact = (frame, { values }) =>
  Promise.all(
    frame.page().frames().map(async (each) => {
      await probe(each, 'snapshotWithMatches', [null]);
      await probe(each, 'redact', [values]);
    }),
  );

HANDLERS.screenshot = async (frame, { selector, timeouts }) => {
  const subject = selector ? locate(frame, selector).first() : frame.page();
  return (await subject.screenshot({ timeout: timeouts.screenshot })).toString('base64');
};

HANDLERS.html = (frame) => frame.page().content();

HANDLERS.goto = async (frame, { url }) => Boolean(await frame.goto(url).catch(() => null));
