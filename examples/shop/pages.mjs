// The shop's pages, as HTML.

/** @typedef {import('./server.mjs').Product} Product */
/** @typedef {import('./server.mjs').Line} Line */

let edition = 'first';

/** @param {string | null | undefined} name Nothing keeps the edition as it is. */
export function switchTo(name) {
  edition = name || edition;
}

/** @type {(first: string, redesigned: string) => string} */
const either = (first, redesigned) => (edition === 'first' ? first : redesigned);

/** @param {string} text */
const escape = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** @type {(title: string, body: string, lines?: Line[]) => string} */
function layout(title, body, lines) {
  const menu = `<nav><a href="/products">Products</a> <a href="/cart">Cart (${lines?.length})</a></nav>`;
  return `<!doctype html>
<html lang="en">
<title>${title} - Kettle shop</title>
<link rel="icon" href="data:,">
<style>
  body { font: 16px/1.6 system-ui; max-width: 36rem; margin: 2rem auto }
  header, li { display: flex; justify-content: space-between }
  label { display: block; margin: .5rem 0 }
  ul { padding: 0 }
</style>
<header><strong>Kettle shop</strong>${lines ? menu : ''}</header>
<main><h1>${title}</h1>${body}</main>`;
}

/** @param {Line[]} lines */
function receipt(lines) {
  const total = lines.reduce((sum, line) => sum + line.product.price * line.quantity, 0);
  const rows = lines.map((line) => `<tr><th>${line.product.name}<td>${line.quantity}`);
  return `<table>${rows.join('')}</table><p>Total: $${total}</p>`;
}

/** @param {string} [error] */
export const signIn = (error) =>
  layout(
    'Sign in',
    `${error ? `<p role="alert">${error}</p>` : ''}
     <form method="post">
       <label>Email <input name="email" type="email"></label>
       <label>Password <input name="password" type="password"></label>
       <button>${either('Sign in', 'Log in')}</button>
     </form>`,
  );

/** @type {(products: Product[], query: string, lines: Line[]) => string} */
export function catalogue(products, query, lines) {
  const items = products.map(
    ({ id, name, price }) => `<li><h2>${name}</h2><p>$${price} <a href="/products/${id}">View</a>`,
  );
  const search = `<input name="q" type="search" aria-label="Search" value="${escape(query)}">`;
  return layout('Products', `<form role="search">${search}</form><ul>${items.join('')}</ul>`, lines);
}

/** @type {(product: Product, lines: Line[]) => string} */
export const product = ({ name, price }, lines) =>
  layout(
    name,
    `<p>$${price}</p>
     <form method="post">
       <label for="quantity">Quantity</label>
       <select id="quantity" name="quantity"><option>1<option>2<option>3</select>
       <button>${either('Add to cart', 'Add to basket')}</button>
     </form>`,
    lines,
  );

/** @param {Line[]} lines */
export function cart(lines) {
  const checkout =
    edition === 'broken'
      ? '<form action="/products"><button>Order more</button></form>'
      : '<form method="post" action="/orders"><button>Place order</button></form>';
  return layout('Your cart', lines.length ? receipt(lines) + checkout : '<p>It is empty.</p>', lines);
}

/** @type {(order: import('./server.mjs').Order, cartLines: Line[]) => string} */
export const order = ({ number, lines }, cartLines) =>
  layout('Thank you', `<p role="status">Order #${number} was placed.</p>${receipt(lines)}`, cartLines);

/** @param {Line[]} lines */
export const notFound = (lines) => layout('Not found', '', lines);
