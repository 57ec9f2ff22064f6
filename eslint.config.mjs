import js from '@eslint/js';
import playwright from 'eslint-plugin-playwright';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default [
  { ignores: ['target/', 'test-results/'] },
  js.configs.recommended,
  { rules: { 'no-unused-vars': ['error', { argsIgnorePattern: '^_' }] } },
  { files: ['**/*.{mjs,cjs}'], languageOptions: { globals: globals.node } },
  {
    files: ['js/page/*.js', 'examples/experiments/*.js'],
    languageOptions: { sourceType: 'script', globals: globals.browser },
  },
  {
    files: ['**/*.jsx'],
    languageOptions: { globals: globals.browser, parserOptions: { ecmaFeatures: { jsx: true } } },
  },
  // One function of each is sent to the page.
  { files: ['js/playwright/verbatim.cjs', 'js/worker/{queries,traffic}.cjs'], languageOptions: { globals: globals.browser } },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ['**/*.ts'] })),
  { ...playwright.configs['flat/recommended'], files: ['tests/*.spec.ts'] },
];
