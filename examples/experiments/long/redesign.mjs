// Twenty changes to the application, two a page. Each breaks exactly one locator of the chain.

/** @typedef {{ id?: string, testId?: string, label?: string, placeholder?: string, wrapper?: string }} Change */

/**
 * By the field's name, or `SECTION-next` for a page's button. An empty text drops the attribute.
 * @type {Record<string, Change>}
 */
export const REDESIGN = {
  'legal-name': { id: 'company-legal-name' },
  employees: { label: 'Employee count' },
  street: { wrapper: 'autocomplete' },
  postcode: { testId: 'address-postal-code' },
  'contact-email': { id: 'contactEmail' },
  phone: { label: 'Telephone' },
  'account-holder': { placeholder: 'Name of the account holder' },
  'banking-next': { label: 'Next: tax' },
  'vat-number': { id: '' },
  turnover: { wrapper: 'input-group' },
  category: { testId: 'product-category-select' },
  samples: { label: 'Samples available on request' },
  carrier: { placeholder: '' },
  incoterms: { id: 'shipping_incoterms' },
  certificate: { testId: 'quality.certificateNumber' },
  'defect-rate': { wrapper: 'input-group' },
  'policy-number': { label: 'Policy no.' },
  excess: { testId: '' },
  'credit-limit': { id: 'requested-credit-limit' },
  'terms-next': { label: 'Send application' },
};
