import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { button, chooseAction, expect, expectAccessible, expectNotified, row, submit, test } from './harness';

test('a channel is added, tested and deleted, and the audit log has that', async ({ page, guard }) => {
  guard.expectRefusals(400, 409);
  const signatures: unknown[] = [];
  const server = createServer((request, response) => {
    signatures.push(request.headers['x-hotblock-signature']);
    response.writeHead(request.url === '/secret-path' ? 204 : 404).end();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  await page.goto('/alerts');
  await button(page, 'Add channel').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Name').fill('chat');
  await dialog.getByLabel('Mail server').fill('127.0.0.1');
  await dialog.getByLabel('From').fill('box@example.com');
  await dialog.getByLabel('To', { exact: true }).fill('ops@example.com, ops');
  await button(dialog, 'Save').click();
  await expect(dialog.getByLabel('To', { exact: true })).toHaveAccessibleDescription(/must be plain addresses/);
  await expectAccessible(page, 'alert-channel');
  await dialog.getByLabel('Webhook').check();
  await dialog.getByLabel('URL').fill(`${origin}/mistyped`);
  await dialog.getByLabel('Sign each message').check();
  await dialog.getByLabel('Secret').fill('signing-key');
  await submit(dialog, 'Save');

  const channel = row(page.getByRole('table', { name: 'Channels' }), 'chat');
  for (const tests of [1, 2, 3]) {
    await chooseAction(page, 'chat', 'Send a test');
    await expect.poll(() => signatures.length).toBe(tests);
    await expect(channel).toContainText('status 404');
  }
  const toast = page.getByRole('alert').filter({ hasText: 'Channel chat' });
  await expect(toast).toHaveCount(1);
  expect((await toast.boundingBox())?.x).toBeGreaterThan(224);
  await button(toast, 'Dismiss').click();
  await expectAccessible(page, 'alerts');
  await chooseAction(page, 'chat', 'Edit');
  await dialog.getByLabel('URL').fill(`${origin}/secret-path`);
  await button(dialog, 'Save').click();
  await expect(dialog.getByLabel('Secret')).toHaveAccessibleDescription(/Enter a secret/);
  await dialog.getByLabel('Secret').fill('signing-key');
  await submit(dialog, 'Save');
  await chooseAction(page, 'chat', 'Send a test');
  await expectNotified(page, 'A test went out through chat.');
  expect(signatures.at(-1)).toMatch(/^sha256=/);
  await chooseAction(page, 'chat', 'Delete');
  await submit(dialog, 'Delete');
  server.close();

  await page.getByRole('link', { name: 'Audit Log' }).press('Enter');
  await page.getByRole('searchbox').fill('chat alert-channels');
  const log = page.getByRole('table', { name: 'Audit log' });
  await expect(log.getByRole('row')).toHaveCount(9);
  await expect(row(log, 'delivery-failed').first()).toContainText('admin');
  await expect(log).not.toContainText(/secret-path|signing-key/);
  await expectAccessible(page, 'audit');
});
