// A shop in English (/en/) and Japanese (/ja/): sign in, search, and order from a detail page.

import { ORIGINAL, serve } from '../server.mjs';
import { designOf, VARIANTS } from './design.mjs';
import * as pages from './pages.mjs';

const CUSTOMER = { email: 'ada@example.com', password: 'tea-at-four-1843' };
const SESSION = 'session=customer';
const QUERIES = { en: 'teapot', ja: '急須' };
const LINE = { product: 'glass-teapot', quantity: '3', delivery: 'standard', wrap: 'on' };

/** @type {import('./pages.mjs').Product[]} */
const PRODUCTS = [
  { id: 'blue-kettle', name: 'blueKettle' },
  { id: 'stone-mug', name: 'stoneMug' },
  { id: 'iron-teapot', name: 'ironTeapot' },
  { id: 'glass-teapot', name: 'glassTeapot' },
  { id: 'teapot-warmer', name: 'teapotWarmer' },
];

/** @type {import('../server.mjs').App} */
function shop({ method, path, values, cookie, variant, log }) {
  const [, language = 'en', page] = /^\/(?:(en|ja)\/?)?(.*)/.exec(path) ?? [];
  const design = designOf(variant, language);
  const route = `${method} /${page}`;

  if (route === 'GET /sign-in') return pages.signIn(design);
  if (route === 'POST /sign-in') {
    log('sign in');
    return values.email === CUSTOMER.email && values.password === CUSTOMER.password
      ? { to: `/${language}/products`, cookie: `${SESSION}; HttpOnly; Path=/` }
      : { ...pages.signIn(design, true), status: 401 };
  }
  if (route === 'GET /' || !cookie.includes(SESSION)) return { to: `/${language}/sign-in` };

  if (route === 'GET /products') {
    if ('q' in values) log('search');
    const query = values.q ?? '';
    const found = PRODUCTS.filter(({ name }) => design.words[name].toLowerCase().includes(query.toLowerCase()));
    return pages.catalogue(design, found, query);
  }
  if (route === 'GET /thanks') return pages.thanks(design);

  const product = PRODUCTS.find(({ id }) => id === values.product || page === `products/${id}`);
  if (!product) return undefined;
  if (route === 'POST /cart') {
    log('add to cart');
    return { to: `/${language}/cart?${new URLSearchParams(values)}` };
  }
  if (route === 'POST /orders') {
    log('order');
    return { to: `/${language}/thanks` };
  }
  return route === 'GET /cart' ? pages.cart(design, product, values) : pages.detail(design, product);
}

/** @type {import('../experiments.mjs').Case[]} */
export const cases = Object.entries(QUERIES).flatMap(([language, query]) =>
  Object.keys(VARIANTS)
    .filter((variant) => variant !== ORIGINAL)
    .map((variant) => ({
      name: `shop-${language}/${variant}`,
      chain: new URL(`order-${language}.json`, import.meta.url),
      variant,
      outcome: 'heal',
      expected: [
        { action: 'sign in', values: CUSTOMER },
        { action: 'search', values: { q: query } },
        { action: 'add to cart', values: LINE },
        { action: 'order', values: LINE },
      ],
    })),
);

/** @param {number} [port] */
export const start = (port) => serve(shop, Object.keys(VARIANTS), port);
