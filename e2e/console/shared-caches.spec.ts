import {
  addCache,
  addVirtualDisk,
  button,
  cacheOf,
  checkbox,
  chooseAction,
  expect,
  expectAccessible,
  expectNotified,
  MIB,
  openCaching,
  row,
  submit,
  test,
  tidyUp,
} from './harness';

test('two SSDs are shared on the spot, joined, replaced, resized, made a default and freed', async ({
  page,
  appliance,
  guard,
}) => {
  guard.expectRefusals(409);
  await addVirtualDisk(appliance, 'mail');
  await addVirtualDisk(appliance, 'wiki');
  const own = await addCache(appliance, 'mail', 128 * MIB);
  const other = await appliance.addDisk('other.ssd', 128 * MIB, 'ssd');

  const dialog = page.getByRole('dialog');
  await openCaching(page, 'mail');
  await dialog.getByRole('radio', { name: 'A new shared cache' }).check();
  await checkbox(dialog, other.path).check();
  await checkbox(dialog, 'Mirror the SSDs').check();
  await dialog.getByLabel('Minimum share').fill('1 GB');
  await expect(dialog.getByLabel('Minimum share')).toHaveAccessibleDescription(/can be at most 1\d\d MB/);
  await expect(button(dialog, 'OK')).toBeDisabled();
  await expect(dialog).not.toContainText('empties the cache');
  await dialog.getByLabel('Minimum share').fill('10 MB');
  await dialog.getByLabel('Name of the shared cache').fill('<b>');
  await button(dialog, 'OK').click();
  await expect(dialog.getByLabel('Name of the shared cache')).toHaveAccessibleDescription(/letters, digits/);
  expect(await cacheOf(appliance, 'mail')).toMatchObject({ disks: [own.id] });
  await dialog.getByLabel('Name of the shared cache').fill('fast');
  await submit(dialog, 'OK');
  expect(await cacheOf(appliance, 'mail')).toMatchObject({ sharedCache: 'fast', minShareBytes: 10e6 });

  await page.reload();
  await chooseAction(page, 'wiki', 'Set SSD Caching');
  await checkbox(dialog, 'Enable').check();
  // No SSD is left over.
  await expect(dialog.getByRole('radio', { name: 'Shared cache “fast”' })).toBeChecked();
  await dialog.getByRole('radio', { name: 'Write-back' }).check();
  await dialog.getByLabel('Minimum share').fill('1 GB');
  await expect(dialog.getByLabel('Minimum share')).toHaveAttribute('aria-invalid', 'true');
  await expect(button(dialog, 'OK')).toBeDisabled();
  await dialog.getByLabel('Minimum share').fill('20 MB');
  await dialog.getByLabel('Maximum share').fill('40 MB');
  await expect(button(dialog, 'OK')).toBeEnabled();
  await expectAccessible(page, 'set-ssd-caching-shared');
  await submit(dialog, 'OK');
  expect(await cacheOf(appliance, 'wiki')).toMatchObject({ sharedCache: 'fast', mode: 'write-back', mirror: true });

  await page.getByRole('link', { name: 'wiki' }).click();
  await page.getByRole('region', { name: 'SSD cache' }).getByRole('link', { name: 'fast' }).click();
  const card = page.getByRole('region', { name: 'fast', exact: true });
  await expect(row(card, 'mail')).toContainText('Write-through');
  await expect(row(card, 'wiki')).toContainText('20 MB to 40 MB');
  await expectAccessible(page, 'shared-caches');

  const fresh = await appliance.addDisk('fresh.ssd', 128 * MIB, 'ssd');
  await page.goto('/disks');
  await row(page, 'other.ssd').getByRole('link', { name: 'Shared cache fast' }).click();
  await button(card, 'Replace other.ssd').click();
  await dialog.getByRole('radio', { name: fresh.path }).check();
  await submit(dialog, 'Replace');
  await expect(card.getByRole('group', { name: 'SSDs' })).toHaveText(/mail\.ssdOnlineReplacefresh\.ssdOnlineReplace$/);
  await expectNotified(page, 'The SSDs of fast are changed.');

  await chooseAction(page, 'fast', 'Resize');
  await dialog.getByLabel('Size', { exact: true }).fill('1 TB');
  await button(dialog, 'Resize').click();
  await expect(dialog.getByLabel('Size', { exact: true })).toHaveAccessibleDescription(/choose a smaller size/);
  await dialog.getByLabel('Size', { exact: true }).fill('64 MiB');
  await submit(dialog, 'Resize');
  await expect(card).toContainText('Capacity67.1 MB');
  await chooseAction(page, 'fast', 'Stop mirroring');
  await expect(button(dialog, 'Save')).toBeDisabled();
  await checkbox(dialog, 'I accept that risk').check();
  await submit(dialog, 'Save');
  await expect(card).toContainText('MirrorNo');

  const { pool } = await appliance.api<{ pool: string }>('GET', '/virtual-disks/wiki');
  await page.goto(`/pools/${pool}`);
  await button(page, 'Set default').click();
  await dialog.getByLabel('Minimum share').fill('1 GB');
  await button(dialog, 'Save').click();
  await expect(dialog.getByLabel('Minimum share')).toHaveAccessibleDescription(/cannot be met/);
  await dialog.getByLabel('Minimum share').fill('');
  await expectAccessible(page, 'default-cache');
  await submit(dialog, 'Save');
  await expect(page.getByRole('region', { name: 'Default cache' })).toContainText('Shared cachefast');
  const guests = Array.from({ length: 10 }, (_, index) => `guest${index}`);
  for (const name of guests) await appliance.api('POST', '/virtual-disks', { name, pool, sizeBytes: MIB, thin: true });
  await button(page, 'Remove default').click();
  await expect(page.getByRole('region', { name: 'Default cache' })).toContainText('There is none.');
  await page.goto('/shared-caches');
  await expect(card).toContainText('1–10 of 12');
  await card.getByRole('searchbox').fill('wiki');
  await expect(row(card, 'wiki')).toBeVisible();
  await expect(row(card, 'guest0')).toBeHidden();
  for (const name of guests) await appliance.api('DELETE', `/virtual-disks/${name}`);

  for (const name of ['mail', 'wiki']) await appliance.api('DELETE', `/virtual-disks/${name}/ssd-cache?wait=true`);
  await page.reload();
  await chooseAction(page, 'fast', 'Delete');
  await submit(dialog, 'Delete');
  await button(page, 'Create shared cache').click();
  await checkbox(dialog, other.path).check();
  await submit(dialog, 'Create');
  await expect(page.getByRole('region', { name: 'shared', exact: true })).toContainText('No virtual disk uses it yet');

  await appliance.api('DELETE', '/shared-caches/shared');
  await tidyUp(page, appliance, [], [own, other, fresh]);
});
