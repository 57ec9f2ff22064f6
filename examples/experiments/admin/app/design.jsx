// The variant that the server chose for this page.

/** @type {import('../experiment.mjs').Design} */
export const design = Reflect.get(window, 'design');

/** @param {string} text */
export const placeholder = (text) => (design.noPlaceholders ? undefined : text);
