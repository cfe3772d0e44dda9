import { button, expect, expectAccessible, signIn, test } from './harness';

test.use({ role: null });

test('signing in leads to the page asked for, and signing out ends the session', async ({ page, appliance, guard }) => {
  await page.goto('/no/such/page');
  await button(page, 'Sign in').click();
  await expect(page.getByLabel('Username')).toHaveAccessibleDescription('Enter your username.');

  guard.expectRefusals(401);
  await signIn(page, { username: 'admin', password: 'not the password' });
  await expect(page.getByRole('alert').filter({ hasText: 'The username or the password is wrong.' })).toBeVisible();
  await expectAccessible(page, 'sign-in');

  await signIn(page, await appliance.credentials('admin'));
  await expect(page.getByRole('heading', { name: 'Page not found' })).toBeVisible();
  await expectAccessible(page, 'not-found');

  await button(page, 'Account: admin').click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await expect(button(page, 'Sign in')).toBeVisible();
  expect((await page.request.get('/api/v1/disks')).status()).toBe(401);
});
