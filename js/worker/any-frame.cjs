// `page.frameLocator()` with no selector searches every frame. tenure works on one frame at a time.

const { untracked } = require('./locator-calls.cjs');

/** @typedef {import('@playwright/test').Frame} Frame */

const PREFIX = 'internal:control=any-frame >> ';

/** @type {(locator: any) => boolean} */
const searchesAnyFrame = (locator) => locator._selector.startsWith(PREFIX);

/** @type {(frame: Frame) => Promise<number>} */
const area = (frame) => frame.evaluate('innerWidth * innerHeight').then(Number, () => 0);

/**
 * The frame where the locator matches, or else the largest iframe.
 * @type {(locator: any) => Promise<Frame>}
 */
async function likelyFrame(locator) {
  /** @type {Frame[]} */
  const frames = locator.page().frames();
  const selector = locator._selector.slice(PREFIX.length);
  const count = (/** @type {Frame} */ frame) => untracked(() => frame.locator(selector)).count().catch(() => 0);
  const matching = (await Promise.all(frames.map(count))).findIndex(Boolean);
  if (matching >= 0) return frames[matching];
  const areas = await Promise.all(frames.map((frame) => (frame.parentFrame() ? area(frame) : -1)));
  return frames[areas.indexOf(Math.max(...areas))];
}

module.exports = { PREFIX, likelyFrame, searchesAnyFrame };
