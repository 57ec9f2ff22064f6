// spec: specs/order-a-kettle.md

import { expect, test } from '@playwright/test';

function unset(name: string): never {
  throw new Error(`Set the environment variable ${name} to run this test.`);
}

test.describe('Order a kettle', () => {
  test('Order a kettle', async ({ page }) => {
    const adaPassword = process.env.ADA_PASSWORD || unset('ADA_PASSWORD');

    await test.step('Open "/"', async () => {
      await page.goto('/');
    });

    await test.step('Fill the "Email" textbox with "ada@example.com"', async () => {
      await page.getByRole('textbox', { name: 'Email' }).fill('ada@example.com');
    });

    await test.step('Fill the "Password" textbox with $ADA_PASSWORD', async () => {
      await page.getByRole('textbox', { name: 'Password' }).fill(adaPassword);
    });

    await test.step('Click the "Sign in" button', async () => {
      await page.getByRole('button', { name: 'Sign in' }).click();
      await expect(page).toHaveURL('/products');
    });

    await test.step('Fill the "Search" searchbox with "kettle"', async () => {
      await page.getByRole('searchbox', { name: 'Search' }).fill('kettle');
    });

    await test.step('Press Enter in the "Search" searchbox', async () => {
      await page.getByRole('searchbox', { name: 'Search' }).press('Enter');
      await expect(page).toHaveURL(/q=kettle/);
    });

    await test.step('Click the "View" link in the list item with "Blue kettle"', async () => {
      await page.getByRole('listitem').filter({ hasText: 'Blue kettle' }).getByRole('link', { name: 'View' }).click();
      await expect(page).toHaveURL('/products/blue-kettle');
    });

    await test.step('Select "2" in the "Quantity" combobox', async () => {
      await page.getByRole('combobox', { name: 'Quantity' }).selectOption({ label: '2' });
    });

    await test.step('Click the "Add to cart" button', async () => {
      await page.getByRole('button', { name: 'Add to cart' }).click();
      await expect(page).toHaveURL('/cart');
    });

    await test.step('Click the "Place order" button', async () => {
      await page.getByRole('button', { name: 'Place order' }).click();
      await expect(page).toHaveURL(/\/orders\/\d+$/);
    });

    await test.step('Confirm success', async () => {
      await expect(page.getByText(/Order\s+#\d+\s+was\s+placed/)).toBeVisible();
      await expect(page.getByText('Total: $60')).toBeVisible();
    });

    await test.step('Rule out the forbidden states', async () => {
      await expect(page).not.toHaveURL(/\/sign-in/);
      await expect(page.getByRole('alert')).toHaveCount(0);
    });
  });
});
