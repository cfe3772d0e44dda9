import type { Page } from '@playwright/test';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  addVirtualDisk,
  type Appliance,
  asHost,
  button,
  cacheOf,
  checkbox,
  chooseAction,
  ensureLicense,
  expect,
  expectAccessible,
  MIB,
  openCaching,
  row,
  signIn,
  submit,
  test,
  pollSooner,
} from './harness';

// One appliance's story, which ends with the loss of its data folder.
test.use({ suite: 'write-back' });
test.describe.configure({ mode: 'serial' });

async function restart(page: Page, appliance: Appliance, meanwhile: () => void): Promise<void> {
  await appliance.stop();
  meanwhile();
  await appliance.start();
  await page.goto('/');
  await signIn(page, await appliance.credentials('admin'));
}

const diskPath = (appliance: Appliance, name: string): string => join(appliance.folder, 'disks', name);

/** So slow that dirty data stays until it is asked for. */
const TRICKLE = '1 kB/s';

test('write-back on a mirror holds a host’s writes until they are written back', async ({ page, appliance }) => {
  await ensureLicense(appliance);
  await addVirtualDisk(appliance, 'db');
  const ssds = [await appliance.addDisk('left', 64 * MIB, 'ssd'), await appliance.addDisk('right', 64 * MIB, 'ssd')];
  const dialog = await openCaching(page, 'db');
  await dialog.getByRole('radio', { name: 'File System' }).check();
  await dialog.getByRole('radio', { name: 'Write-back' }).check();
  await expect(dialog).toContainText('Write-back takes writes even with “Never”');
  await expect(checkbox(dialog, 'Mirror the SSDs')).toBeChecked();
  for (const ssd of ssds) await checkbox(dialog, ssd.path).check();
  await dialog.getByLabel('Write-back rate').fill(TRICKLE);
  await dialog.getByLabel('Dirty limit').fill('95');
  await button(dialog, 'OK').click();
  await expect(dialog.getByLabel('Dirty limit')).toHaveAccessibleDescription(/Enter 1 to 90/);
  await dialog.getByLabel('Dirty limit').fill('60');
  await submit(dialog, 'OK');
  expect(await cacheOf(appliance, 'db')).toMatchObject({
    mode: 'write-back',
    mirror: true,
    dirtyLimitPercent: 60,
    writeBackBytesPerSecond: 1000,
  });

  await page.getByRole('link', { name: 'db', exact: true }).click();
  const dirty = page.getByRole('group', { name: 'Dirty data' });
  await expect(page.getByRole('group', { name: 'Mirror pair 1' }).getByText('Online')).toHaveCount(2);
  await asHost(appliance, 'db', 'write -P 1 0 12M', 'flush');
  await expect(dirty).toContainText(/data[\d.]+ MB of [\d.]+ MB/);
  await expect(page.getByRole('figure', { name: 'Dirty data' }).locator('path.recharts-area-curve')).toBeAttached();
  await expectAccessible(page, 'write-back');
  await button(page, 'Write back now').click();
  await expect(dirty).toContainText('The hard disks are up to date.');
});

test('an adopted disk needs to be exclusive, and no mirror needs an acknowledgement', async ({ page, appliance }) => {
  const hdd = await appliance.addDisk('old', 64 * MIB, 'hdd', 'precious');
  const ssd = await appliance.addDisk('lone', 64 * MIB, 'ssd');
  await appliance.api('POST', '/virtual-disks', { name: 'legacy', adoptDisk: hdd.id });
  const dialog = await openCaching(page, 'legacy');
  await dialog.getByRole('radio', { name: 'File System' }).check();
  await dialog.getByRole('radio', { name: 'Write-back' }).check();
  await checkbox(dialog, 'Mirror the SSDs').uncheck();
  await checkbox(dialog, ssd.path).check();
  await dialog.getByLabel('Write-back rate').fill(TRICKLE);
  await expect(button(dialog, 'Declare it exclusive')).toBeVisible();
  await expectAccessible(page, 'set-ssd-caching-unprotected');
  await button(dialog, 'Declare it exclusive').click();
  await expect(dialog.getByText('Mirror the SSDs, or accept the risk.')).toBeVisible();
  await expect(button(dialog, 'OK')).toBeDisabled();
  await checkbox(dialog, 'I accept that risk').check();
  await submit(dialog, 'OK');
  await expect(row(page, 'legacy')).toContainText('Write-back, no mirror');
  await chooseAction(page, 'legacy', 'Exclusive use');
  await expect(page.getByRole('dialog').getByRole('checkbox')).toBeChecked();
});

test('with SSDs gone, a mirror is repaired, and lost dirty data is given up', async ({ page, appliance }) => {
  await pollSooner(page);
  await asHost(appliance, 'legacy', 'write -P 2 16M 8M', 'flush');
  const hdd = await appliance.addDisk('scratch.hdd', 64 * MIB, 'hdd', 'expendable');
  const ssd = await appliance.addDisk('scratch.ssd', 64 * MIB, 'ssd');
  await appliance.api('POST', '/virtual-disks', { name: 'scratch', adoptDisk: hdd.id, exclusive: true });
  const cache = { disks: [ssd.id], mode: 'write-back', acceptUnprotected: true, writeBackBytesPerSecond: 1000 };
  await appliance.api('PUT', '/virtual-disks/scratch/ssd-cache?wait=true', { ...cache, ioType: 'file-system' });
  await asHost(appliance, 'scratch', 'write -P 5 0 8M', 'flush');
  await restart(page, appliance, () => {
    for (const name of ['lone', 'right', 'scratch.ssd'])
      renameSync(diskPath(appliance, name), join(appliance.folder, name));
  });
  const problems = page.getByRole('table', { name: 'Active alerts' });
  const dialog = page.getByRole('dialog');
  await expect(row(problems, 'Cache of db')).toContainText('write-through until it is repaired');
  await expect(row(problems, 'Virtual disk legacy')).toContainText('Put them back');

  await problems.getByRole('link', { name: 'Virtual disk legacy' }).click();
  await expect(page.getByRole('alert', { name: 'Put the SSDs back' })).toContainText(diskPath(appliance, 'lone'));
  await expectAccessible(page, 'dirty-data-out-of-reach');
  await button(page, 'Accept the loss').click();
  await expect(dialog.getByRole('table', { name: 'Lost ranges' })).toContainText('25,165,823');
  await button(dialog, 'Accept the loss').click();
  await expect(dialog).toContainText('That does not match.');
  await expectAccessible(page, 'accept-the-loss');
  await dialog.getByLabel('Type legacy to confirm').fill('legacy');
  await submit(dialog, 'Accept the loss');
  await expect(page.getByText('Put the SSDs back')).toBeHidden();
  await asHost(appliance, 'legacy', 'read -P 0 23M 1M');

  const spare = await appliance.addDisk('spare', 64 * MIB, 'ssd');
  await page.goto('/virtual-disks/db');
  await expect(page.getByRole('status', { name: 'Write-through for now' })).toContainText('An SSD is out');
  await expect(page.getByRole('status', { name: 'The data is safe' })).toContainText('right was missing');
  await button(page, 'Replace right').click();
  await checkbox(dialog, spare.path).check();
  await submit(dialog, 'OK');
  await expect(page.getByRole('group', { name: 'Mirror pair 1' }).getByText('Online')).toHaveCount(2);
  await expect(page.getByText('Write-through for now')).toBeHidden();
});

test('an adopted disk whose dirty data is out of reach is deleted only with consent', async ({
  page,
  appliance,
  guard,
}) => {
  await page.goto('/virtual-disks/scratch');
  await expect(page.getByRole('alert', { name: 'Put the SSDs back' })).toBeVisible();
  await chooseAction(page, 'scratch', 'Delete');
  const dialog = page.getByRole('dialog');
  guard.expectRefusals(404, 409);
  await button(dialog, 'Delete').click();
  await expect(dialog.getByRole('alert')).toBeVisible();
  await checkbox(dialog, 'Discard the dirty data for good').check();
  await dialog.getByLabel('Type scratch to confirm').fill('scratch');
  await expectAccessible(page, 'discard-dirty-data');
  await button(dialog, 'Delete').click();
  await expect(page).toHaveURL('/virtual-disks');
  await expect(appliance.api('GET', '/virtual-disks/scratch')).rejects.toThrow('not-found');
});

test('without the data folder, pools and an adopted disk are imported', async ({ page, appliance }) => {
  await appliance.api('PATCH', '/virtual-disks/legacy/ssd-cache?wait=true', {
    disks: [(await appliance.addDisk('fresh', 64 * MIB, 'ssd')).id],
  });
  await appliance.api('POST', '/shared-caches', {
    name: 'idle',
    disks: [(await appliance.addDisk('idle.ssd', 64 * MIB, 'ssd')).id],
  });
  await asHost(appliance, 'db', 'write -P 3 16M 4M', 'flush');
  await asHost(appliance, 'legacy', 'write -P 4 32M 4M', 'flush');
  const halves = [await appliance.addDisk('half1', 64 * MIB, 'hdd'), await appliance.addDisk('half2', 64 * MIB, 'hdd')];
  await appliance.api('POST', '/pools', { name: 'mirror', raid: 'raid1', disks: halves.map((disk) => disk.id) });
  const chap = { user: 'host', secret: 'not on the disks' };
  const extra = await appliance.addDisk('extra', 64 * MIB, 'hdd');
  await appliance.api('POST', '/pools/db-pool/groups?wait=true', { raid: 'raid0', disks: [extra.id] });
  await appliance.api('POST', '/exported-virtual-disks', {
    virtualDisk: { name: 'guarded', pool: 'db-pool', sizeBytes: 16 * MIB, thin: true },
    export: { protocols: ['iscsi'], allow: ['127.0.0.1'], chap },
  });
  await restart(page, appliance, () => {
    for (const path of [join(appliance.folder, 'data'), halves[1].path]) rmSync(path, { recursive: true });
  });

  await page.getByRole('link', { name: 'Go to Import' }).click();
  const pool = page.getByRole('region', { name: 'Pool db-pool' });
  await expect(row(pool, 'db')).toContainText('May hold dirty data');
  await expect(pool).toContainText(/Group 2, RAID 0.*extra/);
  await expect(row(pool, 'guarded')).toContainText('thin');
  await expectAccessible(page, 'import');
  await button(page.getByRole('region', { name: 'Shared cache idle' }), 'Import').click();
  await expect(page.getByRole('region', { name: 'Shared cache idle' })).toBeHidden();
  expect(await appliance.api('GET', '/shared-caches/idle')).toMatchObject({ state: 'online' });
  await button(pool, 'Import').click();
  await expect(pool).toBeHidden();
  await asHost(appliance, 'db', 'read -P 1 0 12M', 'read -P 3 16M 4M');

  const dialog = page.getByRole('dialog');
  await button(page.getByRole('region', { name: 'Pool mirror' }), 'Import').click();
  await expect(dialog).toContainText('Only 1 of its 2 disks');
  await button(dialog, 'Import').click();
  await expect(dialog).toContainText('Confirm this to import it.');
  await dialog.getByLabel('hold the newest data').check();
  await submit(dialog, 'Import');
  expect(await appliance.api('GET', '/pools/mirror')).toMatchObject({ state: 'degraded' });

  await button(page.getByRole('region', { name: 'Adopted disk legacy' }), 'Import').click();
  await dialog.getByLabel('Path of the disk').fill(diskPath(appliance, 'old'));
  await button(dialog, 'Import').click();
  await expect(dialog).toContainText('Confirm this to import it.');
  await expectAccessible(page, 'import-adopted');
  await dialog.getByLabel('This is the right disk').check();
  await submit(dialog, 'Import');
  await expect(page.getByText('Nothing to import')).toBeVisible();
  await asHost(appliance, 'legacy', 'read -P 4 32M 4M');

  await page.getByRole('link', { name: 'Exports' }).click();
  await expect(row(page, 'guarded')).toContainText('it needs its CHAP secret');
  await page.getByRole('link', { name: 'guarded' }).click();
  await button(page, 'Enter the secret').click();
  await button(dialog, 'Save').click();
  await expect(dialog).toContainText('Enter or generate a secret.');
  await expectAccessible(page, 'export-secret');
  await dialog.getByRole('textbox', { name: 'CHAP secret' }).fill(chap.secret);
  await submit(dialog, 'Save');
  await expect(page.getByText('Its export is closed')).toBeHidden();
});
