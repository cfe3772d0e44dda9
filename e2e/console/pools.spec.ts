import type { Page } from '@playwright/test';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, copyFileSync, openSync, readFileSync, renameSync, rmSync, truncateSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Appliance,
  button,
  checkbox,
  expect,
  expectAccessible,
  expectNotified,
  MIB,
  pollSooner,
  row,
  type Schemas,
  submit,
  test,
  tidyUp,
} from './harness';

test('a RAID 5 pool loses a disk, is repaired twice over, and is scrubbed', async ({ page, appliance }) => {
  const disks: Schemas['Disk'][] = [];
  for (const [index, mib] of [64, 64, 96, 64, 48].entries()) {
    disks.push(await appliance.addDisk(`bay${index + 1}`, mib * MIB, 'hdd', index === 3 ? 'old backups' : ''));
  }
  const [first, second, third, fourth, small] = disks;
  const dialog = page.getByRole('dialog');
  const members = page.getByRole('table', { name: 'Members' });
  const overview = page.getByRole('region', { name: 'Overview' });

  await pollSooner(page);
  await page.goto('/pools');
  await button(page, 'Create pool').click();
  await dialog.getByLabel('Name').fill('array');
  for (const disk of [first, second, third]) await checkbox(dialog, disk.path).check();
  await expect(dialog.getByRole('radio', { name: 'RAID 5' })).toBeChecked();
  await expect(row(dialog, 'RAID 5')).toContainText('134 MBAny 1 disk');
  await expect(row(dialog, 'Mirror: every disk')).toContainText('67.1 MBAny 2 disks');
  await expect(dialog).toContainText('leaves 33.6 MB unused');
  await dialog.getByRole('radio', { name: 'RAID 6' }).check();
  await button(dialog, 'Create').click();
  await expect(dialog.getByRole('alert')).toHaveText('RAID 6 needs at least 4 disks.');
  await dialog.getByRole('radio', { name: 'RAID 5' }).check();
  await button(dialog, 'Spares').click();
  const spares = dialog.getByRole('table', { name: 'Spares' });
  await checkbox(spares, fourth.path).check();
  await dialog.getByLabel('Overwrite this data').check();
  await submit(dialog, 'Create');

  await page.getByRole('link', { name: 'array' }).click();
  await expect(overview).toContainText('It survives 1 failed disk.');
  await expect(page.getByRole('region', { name: 'Spares' })).toContainText('bay4');
  // With a spare, the pool would repair itself.
  await button(page, 'Choose spares').click();
  await checkbox(spares, fourth.path).uncheck();
  await submit(dialog, 'Save');

  // A file that is only removed goes on working through its open handle.
  const drawer = join(appliance.folder, 'drawer');
  copyFileSync(second.path, drawer);
  truncateSync(second.path);
  rmSync(second.path);
  await expect(row(members, 'bay2')).toContainText('Missing');
  await expect(overview).toContainText('One more failed disk can lose the pool.');
  await expect(button(page, 'Scrub now')).toBeDisabled();
  await expectAccessible(page, 'pool-degraded');
  await page.getByRole('link', { name: 'Dashboard' }).click();
  const problem = row(page.getByRole('table', { name: 'Active alerts' }), 'Pool array');
  await expect(problem).toContainText('is degraded');
  await problem.getByRole('link').click();

  renameSync(drawer, second.path);
  await expect(row(members, 'Online')).toHaveCount(3);

  await button(page, 'Replace bay3').click();
  await expect(row(dialog, 'bay5')).toContainText('Too small by');
  await expect(dialog.getByRole('radio', { name: small.path })).toBeDisabled();
  await dialog.getByRole('radio', { name: fourth.path }).check();
  await dialog.getByLabel('Overwrite this data').check();
  await expect(dialog).toContainText('stays in the pool until that is done');
  await expectAccessible(page, 'pool-replace');
  await submit(dialog, 'Replace');
  // The pool's tag changes once more as the job ends, after the new disk has come online.
  await expectNotified(page, 'bay3 of array is replaced.');
  await page.reload();
  await expect(row(members, 'bay4')).toContainText('Online');

  const scrub = page.getByRole('region', { name: 'Scrub', exact: true });
  await button(scrub, 'Scrub now').click();
  await expect(scrub).toContainText('checked: nothing was wrong.');
  await button(scrub, 'Change schedule').click();
  await dialog.getByLabel('How often').selectOption('Every 7 days');
  await submit(dialog, 'Save');
  expect(await appliance.api('GET', '/pools/array')).toMatchObject({ scrubEveryDays: 7, state: 'online' });

  await page.getByRole('link', { name: 'Disks', exact: true }).click();
  await page.getByRole('searchbox').fill('bay3');
  await expect(row(page, 'bay3')).toContainText('Unused');
  await expect(page.getByRole('link', { name: /Import it|Go to Import/ })).toHaveCount(0);

  await appliance.api('DELETE', '/pools/array');
  await tidyUp(page, appliance, [], disks);
});

type Host = (command: string) => unknown;

/** Makes the pool `rotten`, and changes a page of its virtual disk on the first member. */
async function addRottenPool(appliance: Appliance, raid: string, disks: Schemas['Disk'][]): Promise<Host> {
  await appliance.api('POST', '/pools', { name: 'rotten', raid, disks: disks.map(({ id }) => id) });
  await appliance.api('POST', '/virtual-disks', { name: 'ledger', pool: 'rotten', sizeBytes: 4 * MIB });
  const body = { protocols: ['nbd'], allow: ['127.0.0.1'] };
  const { nbdUrl } = await appliance.api<Schemas['Export']>('PUT', '/virtual-disks/ledger/export', body);
  const asHost: Host = (command) => execFileSync('qemu-io', ['-f', 'raw', '-c', command, nbdUrl ?? '']);
  asHost('write -P 0x5a 2M 4k');
  const file = openSync(disks[0].path, 'r+');
  writeSync(file, 'rot', readFileSync(file).lastIndexOf(Buffer.alloc(4096, 0x5a)));
  closeSync(file);
  return asHost;
}

async function removeRottenPool(page: Page, appliance: Appliance, disks: Schemas['Disk'][]): Promise<void> {
  await page.close();
  for (const route of ['/virtual-disks/ledger/export', '/virtual-disks/ledger', '/pools/rotten']) {
    await appliance.api('DELETE', route);
  }
  await tidyUp(page, appliance, [], disks);
}

test('rot in a mirror is healed, and its alert leads to the disk', async ({ page, appliance }) => {
  const disks = [await appliance.addDisk('left', 32 * MIB, 'hdd'), await appliance.addDisk('right', 32 * MIB, 'hdd')];
  const asHost = await addRottenPool(appliance, 'raid1', disks);
  await appliance.api('POST', '/pools/rotten/scrubs?wait=true');

  await pollSooner(page);
  await page.goto('/alerts');
  await row(page.getByRole('table', { name: 'Active alerts' }), 'No host was given it')
    .getByRole('link')
    .click();
  await expect(page.getByText('1 checksum error since it joined rotten')).toBeVisible();
  await page.getByRole('link', { name: 'Go to the pool' }).click();
  await expect(row(page.getByRole('table', { name: 'Members' }), 'left')).toContainText('Online1');
  await expect(page.getByRole('region', { name: 'Damaged ranges' })).toBeHidden();
  asHost('read -P 0x5a 2M 4k');
  await removeRottenPool(page, appliance, disks);
});

test('a scrub of RAID 0 names the range that is lost, until a host writes it anew', async ({ page, appliance }) => {
  const disks = [await appliance.addDisk('lone', 32 * MIB, 'hdd')];
  const asHost = await addRottenPool(appliance, 'raid0', disks);

  await pollSooner(page);
  await page.goto('/pools/rotten');
  await button(page, 'Scrub now').click();
  const card = page.getByRole('region', { name: 'Damaged ranges' });
  await expect(row(card, 'ledger')).toContainText(/byte 2,097,152.*Lost/);
  await expectAccessible(page, 'pool-damage');
  asHost('write -P 0x5a 2M 4k');
  await expect(card).toBeHidden();
  await removeRottenPool(page, appliance, disks);
});

test('what only an upgrade, a crash or a week brings about is shown with its fix', async ({
  page,
  appliance,
  guard,
}) => {
  const disks = [await appliance.addDisk('old1', 32 * MIB, 'hdd'), await appliance.addDisk('old2', 32 * MIB, 'hdd')];
  const ids = disks.map(({ id }) => id);
  const pool = await appliance.api<Schemas['Pool']>('POST', '/pools', { name: 'aged', raid: 'raid1', disks: ids });
  // The list is made to say so. The fixes reach the real service, which finds nothing to fix.
  const aged: Schemas['Pool'] = {
    ...pool,
    checksumCoverage: 0.4,
    checksumsLackRoom: true,
    overcommitted: true,
    daysUntilFull: 9,
    repairedMetadataPages: 2,
    moveRemains: [{ id: randomUUID(), name: 'stray', arriving: true, usedBytes: 8 * MIB }],
    damage: [{ kind: 'undecided', offsetBytes: 0, lengthBytes: 4096, disks: ids }],
    damagedBytes: 4096,
  };
  await page.route('**/api/v1/pools', (route) => route.fulfill({ json: [aged] }));
  const dialog = page.getByRole('dialog');

  await page.goto('/pools/aged');
  await expect(page.getByRole('status').filter({ hasText: 'checksums cover 40%' })).toContainText('Add group');
  await expect(page.getByRole('region', { name: 'Overview' })).toContainText('Full within 9 days');
  await expectAccessible(page, 'pool-aged');

  guard.expectRefusals(404, 409);
  await button(page, 'Discard what is left of stray').click();
  await dialog.getByLabel('Type stray to confirm').fill('stray');
  await button(dialog, 'Discard').click();
  await expect(dialog.getByRole('alert')).toContainText('part of a move');
  await submit(dialog, 'Cancel');

  await button(page, 'Decide').click();
  await dialog.getByRole('radio', { name: 'old1' }).check();
  await button(dialog, 'Overwrite').click();
  await expect(dialog).toContainText('agree on all its data');

  await page.close();
  await appliance.api('DELETE', '/pools/aged');
  await tidyUp(page, appliance, [], disks);
});
