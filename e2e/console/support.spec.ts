import { spawnSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { button, expect, expectAccessible, row, test } from './harness';

test('one click downloads a bundle, and a refused host is listed with the cause', async ({ page, appliance }) => {
  const nbd = /Serving NBD on (\S+)/.exec(appliance.log)?.[1] ?? '';
  expect(spawnSync('qemu-io', ['-f', 'raw', '-c', 'read 0 512', `nbd://${nbd}/no-such-disk`]).status).toBe(1);
  await page.goto('/support');
  await expect(row(page, 'no-such-disk')).toContainText('There is no such virtual disk.');

  await page.getByLabel('Mask names and addresses').check();
  const downloading = page.waitForEvent('download');
  await button(page, 'Create bundle').click();
  const download = await downloading;
  expect(download.suggestedFilename()).toMatch(/^hotblock-support-.*\.zip$/);
  expect((await readFile(await download.path())).toString('latin1', 30, 41)).toBe('summary.txt');
  await expect(row(page, 'Masked')).toBeVisible();
  await expectAccessible(page, 'support');

  await button(row(page, 'Masked'), 'Delete').click();
  await button(page.getByRole('dialog'), 'Delete').click();
  await expect(row(page, 'Masked')).toBeHidden();
});
