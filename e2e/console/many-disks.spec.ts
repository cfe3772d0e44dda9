import { button, expect, expectAccessible, MIB, row, submit, test } from './harness';

const NAMES = Array.from({ length: 30 }, (_, number) => `herd${number + 1}`);

test('many virtual disks are paged, searched and chosen by typing', async ({ page, appliance }) => {
  await appliance.addPool('pasture', 64 * MIB);
  for (const name of NAMES) {
    await appliance.api('POST', '/virtual-disks', { name, pool: 'pasture', sizeBytes: MIB, thin: true });
  }
  await appliance.api('PUT', '/virtual-disks/herd1/export', { protocols: ['nbd'], allow: ['127.0.0.1'] });

  await page.goto('/virtual-disks');
  const links = page.getByRole('table', { name: 'Virtual disks' }).getByRole('link');
  await page.getByRole('searchbox').fill('pasture');
  await expect(links).toHaveText(NAMES.slice(0, 25));
  await button(page, 'Next page').click();
  await expect(links).toHaveText(NAMES.slice(25));
  await page.getByRole('searchbox').fill('herd3');
  await expect(links).toHaveText(['herd3', 'herd30']);

  await page.goto('/exports');
  await button(page, 'Export a virtual disk').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Virtual disk').first().fill('d29');
  await expect(dialog.getByRole('option')).toHaveText(['herd29']);
  await dialog.getByRole('option').click();
  await expectAccessible(page, 'export-among-many');
  await submit(dialog, 'Export');
  await page.getByRole('searchbox').fill('herd2');
  await expect(row(page, 'herd')).toHaveText([/herd29/]);

  await page.goto('/virtual-disks/herd2');
  await expect(page.getByRole('heading', { name: 'herd2' })).toBeVisible();
  await expect(page.getByText('herd29')).toBeHidden();

  await page.close();
  for (const name of NAMES) await appliance.api('DELETE', `/virtual-disks/${name}`);
  await appliance.api('DELETE', '/pools/pasture');
});
