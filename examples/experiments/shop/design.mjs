// What each variant of the shop does to its markup.

import { REWORDING, WORDING } from './wording.mjs';

/** @type {Record<string, string>} */
const FIELD_IDS = {
  email: 'login-email',
  password: 'login-password',
  'newsletter-email': 'footer-email',
  sort: 'sort-order',
  quantity: 'product-qty',
  delivery: 'product-shipping',
  coupon: 'cart-coupon',
};

/** @type {Record<string, string>} */
const BUTTON_IDS = { 'search-button': 'btn-search', 'clear-button': 'btn-clear' };

/** @type {Record<string, string>} */
const TEST_IDS = {
  'email-input': 'auth-email-field',
  'password-input': 'auth-password-field',
  'apply-coupon': 'checkout-coupon-button',
  'place-order': 'checkout-submit-button',
  'empty-cart': 'checkout-clear-button',
};

/**
 * An id that `ids` leaves out is dropped.
 * @type {Record<string, { ids?: Record<string, string>, testIds?: boolean, wrappers?: boolean, wording?: boolean }>}
 */
export const VARIANTS = {
  original: {},
  'ids-changed': { ids: { ...FIELD_IDS, ...BUTTON_IDS } },
  'wrappers-added': { wrappers: true },
  'wording-changed': { wording: true },
  'ids-dropped': { ids: {}, testIds: true },
  'all-at-once': { ids: FIELD_IDS, testIds: true, wrappers: true, wording: true },
};

/** @typedef {ReturnType<typeof designOf>} Design */

/**
 * @param {string} variant
 * @param {string} language
 */
export function designOf(variant, language) {
  const { ids, testIds, wrappers, wording } = VARIANTS[variant];
  return {
    language,
    words: { ...WORDING[language], ...(wording && REWORDING[language]) },
    /** @param {string} id */
    id: (id) => (ids && !ids[id] ? '' : `id="${ids?.[id] ?? id}"`),
    /** @param {string} id */
    testId: (id) => `data-testid="${testIds ? TEST_IDS[id] : id}"`,
    /** @type {(className: string, html: string) => string} */
    wrap: (className, html) => (wrappers ? `<div class="${className}">${html}</div>` : html),
  };
}
