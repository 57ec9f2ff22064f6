import { join } from 'node:path';
import { clicking } from '../app.mjs';

const BOOK = { $ref: '#/definitions/Book' };
const ID = { name: 'id', in: 'path', required: true, type: 'integer' };
const BODY = { name: 'book', in: 'body', required: true, schema: BOOK };
const FILTERS = [
  { name: 'title', in: 'query', type: 'string' },
  { name: 'year', in: 'query', type: 'integer' },
  { name: 'sort', in: 'query', type: 'string', enum: ['title', 'year'] },
];
const FIELDS = ['name', 'country'].map((name) => ({ name, in: 'formData', type: 'string' }));

/** @type {(tag: string, operationId: string, summary: string, ...parameters: object[]) => object} */
const operation = (tag, operationId, summary, ...parameters) => ({
  tags: [tag],
  operationId,
  summary,
  parameters,
  security: [{ key: [] }],
  responses: { 200: { description: 'Done', schema: BOOK }, 404: { description: 'Not found' } },
});

const API = {
  swagger: '2.0',
  info: { title: 'Library', version: '1.0', termsOfService: 'https://example.com/terms', contact: { email: 'desk@example.com' } },
  schemes: ['http', 'https'],
  securityDefinitions: { key: { type: 'apiKey', name: 'key', in: 'header' }, account: { type: 'basic' } },
  paths: {
    '/books': { get: operation('books', 'listBooks', 'List books', ...FILTERS), post: operation('books', 'addBook', 'Add a book', BODY) },
    '/books/{id}': { get: operation('books', 'getBook', 'Show a book', ID), delete: operation('books', 'removeBook', 'Remove a book', ID) },
    '/authors': { post: operation('authors', 'addAuthor', 'Add an author', ...FIELDS) },
  },
  definitions: { Book: { type: 'object', properties: { title: { type: 'string' }, year: { type: 'integer' } } } },
};

const INDEX = `<!doctype html>
<title>Swagger UI</title>
<link rel="stylesheet" href="swagger-ui.css">
<div id="swagger-ui"></div>
<script src="swagger-ui-bundle.js"></script>
<script src="swagger-ui-standalone-preset.js"></script>
<script>
  const presets = [SwaggerUIBundle.presets.apis, SwaggerUIStandalonePreset];
  SwaggerUIBundle({ url: '/api.json', dom_id: '#swagger-ui', deepLinking: true, validatorUrl: null, presets, layout: 'StandaloneLayout' });
</script>`;

/** @type {(id: string, ...selectors: string[]) => import('../app.mjs').Steps} */
const expanding = (id, ...selectors) => clicking('/', `[id$=${id}] .opblock-summary-method`, ...selectors);

/** @type {import('../app.mjs').App} */
export default {
  kind: 'react',
  language: 'en',
  heldOut: false,
  port: 18406,
  old: { version: '3.17.6', npm: ['swagger-ui-dist@3.17.6'] },
  new: { version: '5.29.0', npm: ['swagger-ui-dist@5.29.0'] },
  start(site) {
    site.write({ 'index.html': INDEX, 'api.json': API });
    return site.serveFiles(site.folder, join(site.installed, 'node_modules/swagger-ui-dist'));
  },
  pages: {
    operations: clicking('/', '.info .title'),
    authorize: clicking('/', 'button.authorize'),
    list: expanding('listBooks'),
    'list-try': expanding('listBooks', '.try-out__btn'),
    'add-try': expanding('addBook', '.try-out__btn'),
    'author-try': expanding('addAuthor', '.try-out__btn'),
    remove: expanding('removeBook'),
  },
};
