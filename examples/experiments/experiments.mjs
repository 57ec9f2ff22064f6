// Every experiment: an app with variants, and chains written against its original variant.

import * as admin from './admin/experiment.mjs';
import * as long from './long/experiment.mjs';
import * as shop from './shop/experiment.mjs';
import * as traps from './traps/experiment.mjs';

/**
 * @typedef {object} Case
 * @property {string} name
 * @property {URL} chain
 * @property {string} variant
 * @property {'heal' | 'decline'} outcome
 * @property {import('./received.mjs').Entry[]} expected What one whole pass sends to the server.
 * @property {number} [declinedStep] The index of the step that has to stay as it is.
 */

/**
 * @typedef {object} Experiment
 * @property {Case[]} cases
 * @property {(port?: number) => Promise<import('./server.mjs').Server>} start
 */

/** @type {Record<string, Experiment>} */
export const experiments = { shop, admin, long, traps };
