import { button, expect, GIB, row, tabTo, test } from './harness';

test('a pool is made and deleted with the keyboard alone', async ({ page, appliance }) => {
  const disk = await appliance.addDisk('a-keyboard', GIB, 'hdd');
  const { keyboard } = page;
  await page.goto('/system');
  await tabTo(page, page.getByRole('link', { name: 'Pools' }));
  await keyboard.press('Enter');

  await tabTo(page, button(page, 'Create pool'));
  await keyboard.press('Enter');
  await expect(page.getByLabel('Name')).toBeFocused();
  await keyboard.press('Escape');
  await expect(button(page, 'Create pool')).toBeFocused();

  await keyboard.press('Enter');
  await expect(page.getByLabel('Name')).toBeFocused();
  await keyboard.type('typed');
  await tabTo(page, page.getByRole('checkbox', { name: disk.path }));
  await keyboard.press('Space');
  await keyboard.press('Enter');
  await expect(page.getByRole('dialog')).toBeHidden();

  await tabTo(page, button(page, 'Actions for typed'));
  await keyboard.press('Enter');
  await expect(page.getByRole('menuitem', { name: 'Delete' })).toBeFocused();
  await keyboard.press('Enter');
  await expect(page.getByRole('dialog').locator(':focus')).toBeVisible();
  await tabTo(page, button(page.getByRole('dialog'), 'Delete'));
  await keyboard.press('Enter');
  await expect(row(page, 'typed')).toBeHidden();
});

test('a tablet has the navigation in a drawer, and the chosen theme lasts', async ({ page }) => {
  await page.setViewportSize({ width: 768, height: 1024 });
  await page.goto('/system');
  await button(page, 'Open navigation').click();
  await page.getByRole('link', { name: 'Jobs' }).click();
  await expect(page.getByRole('dialog')).toBeHidden();
  await expect(page).toHaveTitle('Jobs · Hotblock');

  await button(page, 'Switch to dark theme').click();
  await page.reload();
  await expect(page.locator('html')).toHaveAttribute('data-mantine-color-scheme', 'dark');
});

test('a page that fails says so, and leaves the navigation working', async ({ page, guard }) => {
  await page.route('**/api/v1/system', (route) => route.fulfill({ json: {} }));
  await page.goto('/system');
  await expect(page.getByText('The console could not show this page')).toBeVisible();
  await page.getByRole('link', { name: 'Jobs' }).click();
  await expect(page.getByRole('heading', { name: 'Jobs', exact: true })).toBeVisible();
  expect(guard.faults.splice(0)).not.toEqual([]);
});
