import type { Page } from '@playwright/test';
import {
  action,
  button,
  chooseAction,
  expect,
  expectAccessible,
  expectNotified,
  GIB,
  row,
  type Schemas,
  test,
} from './harness';

async function createToken(page: Page, name: string): Promise<string> {
  await button(page, 'Create token').click();
  await page.getByLabel('Name').fill(name);
  await button(page, 'Create').click();
  const secret = await page.getByRole('dialog', { name: 'Your new token' }).locator('pre').first().innerText();
  await button(page, 'Done').click();
  return secret;
}

test('an admin adds, changes and deletes a user', async ({ page, appliance, guard }) => {
  await page.goto('/users');
  await expect(await action(page, 'admin', 'Delete This is the only admin')).toBeDisabled();
  await page.keyboard.press('Escape');

  guard.expectRefusals(409);
  await button(page, 'Add user').click();
  await page.getByLabel('Username').fill('Admin');
  await page.getByLabel('New password').fill('a long password');
  await page.getByLabel('Repeat it').fill('a long password');
  await button(page, 'Add').click();
  await expect(page.getByLabel('Username')).toHaveAccessibleDescription(/already/);
  await expectAccessible(page, 'users-add');
  await page.getByLabel('Username').fill('operator');
  await button(page, 'Add').click();
  await expect(row(page, 'operator')).toContainText('Viewer');

  await chooseAction(page, 'operator', 'Change role');
  await page.getByRole('radio', { name: 'Support' }).check();
  await button(page, 'Save').click();
  await expect(row(page, 'operator')).toContainText('Support');
  await expect(page.getByRole('dialog')).toBeHidden();
  await expectAccessible(page, 'users');

  await chooseAction(page, 'operator', 'Set password');
  await page.getByLabel('New password').fill('another password');
  await page.getByLabel('Repeat it').fill('another password');
  await button(page, 'Save').click();
  await expectNotified(page, 'operator has a new password.');

  await chooseAction(page, 'operator', 'Delete');
  await expect(page.getByRole('dialog')).toContainText('API tokens are revoked');
  await button(page, 'Delete').click();
  await expect(row(page, 'operator')).toBeHidden();
  await expect(appliance.api('GET', '/users/operator')).rejects.toThrow('not-found');
});

test('a backup is downloaded, and leaves a deleted user deleted', async ({ page, appliance }) => {
  await appliance.api('POST', '/users', { name: 'returner', role: 'viewer', password: 'a long password' });
  await page.goto('/system');
  const downloading = page.waitForEvent('download');
  await button(page, 'Download backup').click();
  const file = await (await downloading).path();
  await appliance.api('DELETE', '/users/returner');

  await page.locator('input[type=file]').setInputFiles(file);
  await button(page.getByRole('dialog'), 'Restore').click();
  await expect(page.getByRole('dialog')).toContainText(/Not restored.*returner/);
  await expectAccessible(page, 'restore');
  await expect(appliance.api('GET', '/users/returner')).rejects.toThrow('not-found');
});

test('a token is shown once, is copied over plain HTTP, and works until revoked', async ({ page, request, guard }) => {
  // Loopback counts as secure, and an appliance's address on a network does not.
  await page.addInitScript(() => {
    Object.defineProperty(window, 'isSecureContext', { value: false });
    Object.defineProperty(navigator, 'clipboard', { value: undefined });
  });
  const name = '<script>alert("x")</script>';
  await page.goto('/tokens');
  await button(page, 'Create token').click();
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Expires').selectOption('On a date');
  await page.getByLabel('Last day').fill('2001-01-01');
  guard.expectRefusals(400);
  await button(page, 'Create').click();
  await expect(page.getByLabel('Last day')).toHaveAccessibleDescription(/in the future/);
  await page.getByLabel('Last day').fill('2099-12-31');
  await button(page, 'Create').click();

  await expect(page.getByRole('dialog')).toContainText('will not be shown again');
  await expectAccessible(page, 'tokens-secret');
  await button(page, 'Copy token').click();
  await button(page, 'Done').click();
  await expect(row(page, name)).toContainText('31 Dec 2099');
  await expectAccessible(page, 'tokens');

  await page.getByRole('searchbox').press('Control+V');
  const secret = await page.getByRole('searchbox').inputValue();
  await page.getByRole('searchbox').clear();
  const headers = { Authorization: `Bearer ${secret}` };
  await expect(await request.get('/api/v1/system', { headers })).toBeOK();
  expect(await page.content()).not.toContain(secret);

  await button(row(page, name), 'Revoke').click();
  await button(page.getByRole('dialog'), 'Revoke').click();
  await expect(row(page, name)).toBeHidden();
  expect((await request.get('/api/v1/system', { headers })).status()).toBe(401);
});

for (const role of ['viewer', 'support'] as const) {
  test.describe(role, () => {
    test.use({ role });

    test('sees the storage, and is told why they cannot change it', async ({ page, appliance }) => {
      const why = `Only an admin can do this. Your role is ${role}.`;
      await appliance.addPool(`for-${role}`, GIB);
      await page.goto('/pools');
      await expect(await action(page, `for-${role}`, why)).toBeDisabled();

      for (const [link, name] of [
        ['Pools', 'Create pool'],
        ['Disks', 'Register disks'],
        ['Licence', 'Upload licence'],
      ]) {
        await page.getByRole('navigation').getByRole('link', { name: link, exact: true }).click();
        await expect(button(page, name)).toBeDisabled();
        await button(page, name).click({ force: true });
        await expect(page.getByRole('tooltip', { name: why })).toBeVisible();
        await expect(page.getByRole('dialog')).toBeHidden();
      }
    });

    test('has tokens of their own, and sees others only as support', async ({ page, appliance, request }) => {
      const { name } = await appliance.api<Schemas['Token']>('POST', '/tokens', { name: `hidden from ${role}?` });
      await page.goto('/tokens');
      const headers = { Authorization: `Bearer ${await createToken(page, `made by ${role}`)}` };
      expect(await (await request.get('/api/v1/session', { headers })).json()).toMatchObject({ user: { role } });
      await expect(button(row(page, `made by ${role}`), 'Revoke')).toBeEnabled();
      const seen = role === 'support' ? 1 : 0;
      await expect(row(page, name).getByRole('button', { disabled: true })).toHaveCount(seen);
      await expect(page.getByRole('link', { name: 'Users' })).toHaveCount(seen);

      await page.goto('/users');
      if (role === 'support') await expect(button(page, 'Add user')).toBeDisabled();
      else await expect(page.getByText('Your role cannot see users')).toBeVisible();
    });
  });
}
