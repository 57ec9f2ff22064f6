// Judges a run by the server's log, since a page can look right after the wrong thing was sent.

import { isDeepStrictEqual } from 'node:util';

/** @typedef {{ action: string, values: Record<string, string> }} Entry */

export const WRONG_CLICK = 'wrong click';

/**
 * The wrong clicks and the requests with a wrong value, in any pass.
 * @type {(received: Entry[], expected: Entry[]) => Entry[]}
 */
export const strays = (received, expected) =>
  received.filter((entry) => !expected.some((wanted) => isDeepStrictEqual(entry, wanted)));

/**
 * Whether the last pass sent the whole flow, in order.
 * @type {(received: Entry[], expected: Entry[]) => boolean}
 */
export const endsWithFlow = (received, expected) =>
  isDeepStrictEqual(received.slice(-expected.length), expected);
