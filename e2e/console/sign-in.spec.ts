import { button, expect, expectAccessible, pollSooner, signIn, test } from './harness';

test.use({ role: null });

test('signing in leads to the page asked for, and signing out ends the session', async ({ page, appliance, guard }) => {
  guard.expectRefusals(404);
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

test('a session that has ended leads to signing in, and back', async ({ page, appliance, guard }) => {
  const credentials = { username: 'leaver', password: 'first password' };
  await appliance.api('POST', '/users', { name: 'leaver', role: 'viewer', password: credentials.password });
  await pollSooner(page);
  await page.goto('/system');
  await signIn(page, credentials);
  await expect(page.getByText('Engine loops')).toBeVisible();
  await expectAccessible(page, 'system');

  guard.expectRefusals(401);
  await appliance.api('PATCH', '/users/leaver', { password: 'second password' });
  await expect(page.getByText('Your session has ended.')).toBeVisible();
  await signIn(page, { ...credentials, password: 'second password' });
  await expect(page.getByText('Engine loops')).toBeVisible();
});

test('guessing is slowed down, and the form says so', async ({ page, guard }) => {
  guard.expectRefusals(401, 429);
  await page.goto('/');
  let status = 401;
  for (let guess = 0; guess < 10 && status === 401; guess++) {
    const reply = page.waitForResponse((response) => response.request().method() === 'POST');
    await signIn(page, { username: 'forgetful', password: `guess ${guess}` });
    status = (await reply).status();
    await expect(page.getByRole('alert')).toContainText(((await (await reply).json()) as { detail: string }).detail);
  }
  expect(status).toBe(429);
});

test('a user changes their own password', async ({ page, appliance, guard }) => {
  await appliance.api('POST', '/users', { name: 'changer', role: 'viewer', password: 'old password' });
  await page.goto('/system');
  await signIn(page, { username: 'changer', password: 'old password' });
  await button(page, 'Account: changer').click();
  await page.getByRole('menuitem', { name: 'Change password' }).click();

  async function submit(current: string, next: string, repeated = next): Promise<void> {
    await page.getByLabel('Current password').fill(current);
    await page.getByLabel('New password').fill(next);
    await page.getByLabel('Repeat it').fill(repeated);
    await button(page, 'Change password').click();
  }
  guard.expectRefusals(400);
  await submit('old password', 'new password', 'new passwrod');
  await expect(page.getByLabel('Repeat it')).toHaveAccessibleDescription(/differ/);
  await submit('wrong', 'new password');
  await expect(page.getByLabel('Current password')).toHaveAccessibleDescription(/not your current password/);
  await submit('old password', 'short');
  await expect(page.getByLabel('New password')).toHaveAccessibleDescription(/this one has 5/);
  await submit('old password', 'new password');
  await expect(page.getByRole('dialog')).toBeHidden();

  await page.goto('about:blank');
  await page.context().clearCookies();
  await page.goto('/system');
  await signIn(page, { username: 'changer', password: 'new password' });
  await expect(button(page, 'Account: changer')).toBeVisible();
});
