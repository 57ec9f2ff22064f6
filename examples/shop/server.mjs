// A small shop to try tenure on. It keeps its data in memory and has no dependencies.
//
//   node server.mjs [PORT] [EDITION]          serve on 127.0.0.1 (default 4173; 0 picks a port)
//   node server.mjs --reset ORIGIN [EDITION]  make a running shop forget its carts and orders
//
// EDITION is `first`, `redesigned`, or `broken`: redesigned, with no way to place an order.

import { randomInt, randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import * as pages from './pages.mjs';

/** @typedef {{ id: string, name: string, price: number }} Product */
/** @typedef {{ product: Product, quantity: number }} Line */
/** @typedef {{ number: number, lines: Line[] }} Order */
/** @typedef {{ status?: number, html?: string, json?: unknown, to?: string, cookie?: string }} Reply */

const CUSTOMER = { email: 'ada@example.com', password: 'tea-at-four-1843' };

/** @type {Product[]} */
const PRODUCTS = [
  { id: 'blue-kettle', name: 'Blue kettle', price: 30 },
  { id: 'copper-kettle', name: 'Copper kettle', price: 75 },
  { id: 'glass-teapot', name: 'Glass teapot', price: 25 },
  { id: 'stone-mug', name: 'Stone mug', price: 12 },
];

/** @type {Map<string, Line[]>} A cart for each session. */
const carts = new Map();
/** @type {Order[]} */
const orders = [];

/** @type {(route: string, url: URL, form: URLSearchParams, session: string) => Reply} */
function respond(route, url, form, session) {
  switch (route) {
    case 'POST /reset':
      pages.switchTo(url.searchParams.get('edition'));
      carts.clear();
      orders.length = 0;
      return { json: 'done' };
    case 'GET /orders.json':
      return { json: orders };
    case 'GET /sign-in':
      return { html: pages.signIn() };
    case 'POST /sign-in':
      return signIn(form);
  }
  const cart = carts.get(session);
  return cart ? respondToCustomer(route, url, form, cart) : { to: '/sign-in' };
}

/** @type {(form: URLSearchParams) => Reply} */
function signIn(form) {
  if (form.get('email') !== CUSTOMER.email || form.get('password') !== CUSTOMER.password) {
    return { status: 401, html: pages.signIn('Wrong email or password.') };
  }
  const session = randomUUID();
  carts.set(session, []);
  return { to: '/products', cookie: `session=${session}; HttpOnly; Path=/` };
}

/** @type {(route: string, url: URL, form: URLSearchParams, cart: Line[]) => Reply} */
function respondToCustomer(route, url, form, cart) {
  const product = PRODUCTS.find(({ id }) => route.endsWith(` /products/${id}`));
  const order = orders.find(({ number }) => route === `GET /orders/${number}`);
  if (route === 'GET /') return { to: '/products' };
  if (route === 'GET /products') {
    const query = url.searchParams.get('q') ?? '';
    const found = PRODUCTS.filter(({ name }) => name.toLowerCase().includes(query.toLowerCase()));
    return { html: pages.catalogue(found, query, cart) };
  }
  if (product && route.startsWith('GET')) return { html: pages.product(product, cart) };
  if (product) {
    cart.push({ product, quantity: Number(form.get('quantity')) || 1 });
    return { to: '/cart' };
  }
  if (route === 'GET /cart') return { html: pages.cart(cart) };
  if (route === 'POST /orders' && cart.length) {
    const number = randomInt(100_000, 1_000_000);
    orders.push({ number, lines: cart.splice(0) });
    return { to: `/orders/${number}` };
  }
  if (order) return { html: pages.order(order, cart) };
  return { status: 404, html: pages.notFound(cart) };
}

const server = createServer(async (request, response) => {
  const url = new URL(request.url ?? '/', 'http://shop');
  const session = /session=([\w-]+)/.exec(request.headers.cookie ?? '')?.[1] ?? '';
  const form = new URLSearchParams(await text(request));
  const reply = respond(`${request.method} ${url.pathname}`, url, form, session);
  response.writeHead(reply.status ?? (reply.to ? 303 : 200), {
    'content-type': reply.html ? 'text/html; charset=utf-8' : 'application/json',
    ...(reply.to && { location: reply.to }),
    ...(reply.cookie && { 'set-cookie': reply.cookie }),
  });
  response.end(reply.html ?? JSON.stringify(reply.json));
});

const [first = '4173', second, third = ''] = process.argv.slice(2);
if (first === '--reset') {
  await fetch(new URL(`/reset?edition=${third}`, second), { method: 'POST' });
} else {
  pages.switchTo(second);
  server.listen(Number(first), '127.0.0.1', () => {
    const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
    console.log(`Serving the shop on http://127.0.0.1:${port}`);
  });
}
