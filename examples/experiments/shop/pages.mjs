// The shop's pages, in a given design.

import { escapeHtml, htmlPage } from '../html.mjs';

/** @typedef {import('./design.mjs').Design} Design */
/** @typedef {{ id: string, name: keyof import('./wording.mjs').Words }} Product */

/** @type {(design: Design, title: string, main: string, signedIn?: boolean) => { body: string }} */
function layout({ language, words, id, wrap }, title, main, signedIn = true) {
  const account = `<a href="#orders">${words.orders}</a><a href="#sign-out">${words.signOut}</a>`;
  const body = `
    <header><strong>${words.shop}</strong>
      <nav>
        <a href="/${language}/products">${words.products}</a><a href="#offers">${words.offers}</a>
        ${signedIn ? account : ''}<a href="#help">${words.help}</a>
      </nav>
    </header>
    <main>${wrap('container', `<h1>${title}</h1>${main}`)}</main>
    <footer>
      <label>${words.newsletter} <input ${id('newsletter-email')} type="email" name="newsletter"></label>
      <button type="button">${words.subscribe}</button>
    </footer>`;
  return htmlPage({ title, body, language });
}

/** @type {(design: Design, refused?: boolean) => { body: string }} */
export function signIn(design, refused) {
  const { words, id, testId, wrap } = design;
  const email = `<input ${id('email')} ${testId('email-input')} type="email" name="email" data-on-path="email">`;
  const password = `<input ${id('password')} ${testId('password-input')} type="password" name="password" data-on-path="password">`;
  const buttons = `
    <button class="primary" data-on-path="sign-in">${words.signIn}</button>
    <button type="button">${words.register}</button>`;
  const main = `
    ${refused ? `<p role="alert">${words.refused}</p>` : ''}
    <form class="sign-in" method="post">
      ${wrap('field', `<label>${words.email} ${email}</label>`)}
      ${wrap('field', `<label>${words.password} ${password}</label>`)}
      ${wrap('field', `<label><input type="checkbox" name="remember"> ${words.remember}</label>`)}
      ${wrap('actions', buttons)}
      <a href="#forgot">${words.forgot}</a>
    </form>`;
  return layout(design, words.welcome, main, false);
}

/** @type {(design: Design, found: Product[], query: string) => { body: string }} */
export function catalogue(design, found, query) {
  const { language, words, id, wrap } = design;
  /** @param {Product} product */
  const result = (product) => {
    const mark = query && product.id === 'glass-teapot' ? 'data-on-path="result"' : '';
    const link = `<a class="title" href="/${language}/products/${product.id}" ${mark}>${words[product.name]}</a>`;
    const more = `<a class="reviews" href="#${product.id}-reviews">${words.reviews}</a> <button>${words.compare}</button>`;
    return `<li>${wrap('card', `${wrap('card-header', link)} ${wrap('card-footer', more)}`)}</li>`;
  };
  const search = `
    <input type="search" name="q" placeholder="${words.searchHint}" value="${escapeHtml(query)}" data-on-path="query">
    <button ${id('search-button')} data-on-path="search">${words.search}</button>
    <button ${id('clear-button')} type="reset">${words.clear}</button>`;
  const main = `
    <form role="search">${wrap('input-group', search)}</form>
    <label>${words.sort}
      <select ${id('sort')}><option>${words.byRelevance}</option><option>${words.byPrice}</option></select>
    </label>
    <ul class="${query ? 'results' : 'featured'}">${found.map(result).join('')}</ul>`;
  return layout(design, words.products, main);
}

/** @type {(design: Design, product: Product) => { body: string }} */
export function detail(design, product) {
  const { language, words, id, wrap } = design;
  const quantity = `
    <select ${id('quantity')} name="quantity" data-on-path="quantity">
      ${[1, 2, 3, 4, 5].map((count) => `<option>${count}</option>`).join('')}
    </select>`;
  const delivery = `
    <select ${id('delivery')} name="delivery">
      <option value="standard">${words.standard}</option><option value="express">${words.express}</option>
    </select>`;
  const gifts = `
    <label><input type="checkbox" name="wrap" data-on-path="wrap"> ${words.giftWrap}</label>
    <label><input type="checkbox" name="receipt"> ${words.giftReceipt}</label>`;
  const buttons = `
    <button class="primary" data-on-path="add">${words.addToCart}</button>
    <button type="button">${words.addToWishList}</button>`;
  const main = `
    <form class="purchase" method="post" action="/${language}/cart">
      <input type="hidden" name="product" value="${product.id}">
      ${wrap('field', `<label>${words.quantity} ${quantity}</label>`)}
      ${wrap('field', `<label>${words.delivery} ${delivery}</label>`)}
      ${wrap('gift-options', gifts)}
      ${wrap('actions', buttons)}
    </form>`;
  return layout(design, words[product.name], main);
}

/** @type {(design: Design, product: Product, line: Record<string, string>) => { body: string }} */
export function cart(design, product, line) {
  const { language, words, id, testId, wrap } = design;
  const carried = Object.entries(line).map(
    ([name, value]) => `<input type="hidden" name="${escapeHtml(name)}" value="${escapeHtml(value)}">`,
  );
  const coupon = `
    <label>${words.coupon} <input ${id('coupon')}></label>
    <button type="button" ${testId('apply-coupon')}>${words.applyCoupon}</button>`;
  const buttons = `
    <button type="button" ${testId('empty-cart')}>${words.emptyCart}</button>
    <button class="primary" ${testId('place-order')} data-on-path="order">${words.placeOrder}</button>`;
  const main = `
    <p>${words[product.name]} × ${Number(line.quantity)}</p>
    <form class="checkout" method="post" action="/${language}/orders">
      ${carried.join('')}${wrap('field', coupon)}${wrap('actions', buttons)}
    </form>
    <a href="/${language}/products">${words.keepShopping}</a>`;
  return layout(design, words.cart, main);
}

/** @type {(design: Design) => { body: string }} */
export const thanks = (design) => layout(design, design.words.thanks, '');
