import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import {
  addVirtualDisk,
  type Appliance,
  button,
  checkbox,
  chooseAction,
  ensureLicense,
  expect,
  expectAccessible,
  MIB,
  type Schemas,
  signIn,
  test,
} from './harness';

// It licenses and restarts its appliance.
test.use({ suite: 'advisor' });

async function fio(appliance: Appliance, name: string, ...options: string[]): Promise<void> {
  const body = { protocols: ['nbd'], allow: ['127.0.0.1'] };
  const { nbdUrl } = await appliance.api<Schemas['Export']>('PUT', `/virtual-disks/${name}/export`, body);
  execFileSync('fio', ['--thread', '--ioengine=nbd', `--uri=${nbdUrl}`, '--name=host', ...options]);
}

test('from a host’s requests to the advised cache, which is warmed and pinned', async ({ page, appliance, guard }) => {
  await ensureLicense(appliance);
  await addVirtualDisk(appliance, 'idle');
  await addVirtualDisk(appliance, 'shop');
  const ssd = await appliance.addDisk('shop.ssd', 256 * MIB, 'ssd');
  const mix = ['--rw=randrw', '--rwmixread=80', '--bssplit=4k/50:16k/35:64k/15', '--random_distribution=zipf:0.8'];
  await fio(appliance, 'shop', ...mix, '--size=64m', '--io_size=200m', '--iodepth=8');

  const advisor = page.getByRole('region', { name: 'Advisor' });
  const dialog = page.getByRole('dialog');
  const asked: string[] = [];
  page.on('request', (request) => asked.push(request.url()));

  await page.goto('/virtual-disks/idle');
  await button(advisor, 'Get advice').click();
  await expect(advisor).toContainText('Too little traffic to advise on');

  await page.goto('/virtual-disks/shop');
  await button(advisor, 'Get advice').click();
  await expect(advisor.locator('path.recharts-line-curve')).toHaveCount(4);
  await expect(advisor).toContainText(/(79|80|81)% reads/);
  await advisor.scrollIntoViewIfNeeded();
  await expectAccessible(page, 'advisor');
  const { recommended } = await appliance.api<Schemas['Advice']>('GET', '/virtual-disks/shop/advice');
  await advisor.getByText('Table', { exact: true }).click();
  await expect(advisor.getByRole('cell', { name: 'recommended' })).toContainText(
    `${Math.round(100 * (recommended?.hitRatio ?? NaN))}%`,
  );

  await button(advisor, 'Use this recommendation').click();
  await expect(dialog.locator(`input[value=${recommended?.ioType}]`)).toBeChecked();
  await dialog.getByRole('radio', { name: 'Adaptive' }).check();
  await expect(dialog.getByRole('cell', { name: 'Learned', exact: true })).toHaveCount(2);
  await checkbox(dialog, ssd.path).check();
  await expectAccessible(page, 'set-ssd-caching-advised');
  await button(dialog, 'OK').click();
  await expect(dialog).toBeHidden();
  expect(await appliance.api('GET', '/virtual-disks/shop/ssd-cache')).toMatchObject({
    ioType: 'adaptive',
    sizeBytes: recommended?.cacheBytes,
  });

  const warming = page.getByRole('region', { name: 'Warm and pin' });
  await button(warming, 'Warm now').click();
  await dialog.getByLabel('Rate').fill('2 MB/s');
  await button(dialog, 'Warm now').click();
  const job = page.getByRole('region', { name: 'Job: Warm now' });
  await expect(job).toContainText(/%, .* left/);
  await button(job, 'Cancel').click();
  await expect(job).toBeHidden();

  await button(warming, 'Warm now').click();
  await dialog.getByLabel('Start').fill('1 GB');
  await button(dialog, 'Warm now').click();
  await expect(dialog.getByLabel('Start')).toHaveAccessibleDescription(/ends at 67.1 MB/);
  await dialog.getByLabel('Start').fill('0');
  await button(dialog, 'Warm now').click();
  await expect(page.getByText('The cache of shop is warmed.')).toBeVisible();
  await expect(page.getByRole('group', { name: 'Fill' })).toContainText(/([5-9]\d|100)% full/);

  guard.expectRefusals(409);
  await button(warming, 'Pin a range').click();
  await button(dialog, 'Pin').click();
  await expect(dialog.getByRole('alert')).toContainText(/pin/i);
  await dialog.getByLabel('Start').fill('8 MiB');
  await dialog.getByLabel('Length').fill('4 MB');
  await expectAccessible(page, 'pin-a-range');
  await button(dialog, 'Pin').click();
  await expect(warming.getByRole('row').nth(1).getByRole('cell')).toHaveText(['8 MiB', '12 MiB', '4 MiB', 'Unpin']);
  await expect(warming.getByRole('group', { name: 'Pinned' })).toContainText('4.19 MB of');
  const pinnedCells = page.getByRole('region', { name: 'Heat map' }).locator('[data-pinned]');
  await expect(pinnedCells.first()).toBeVisible();
  await expectAccessible(page, 'pins');
  await button(warming, 'Unpin the range from 8 MiB').click();
  await expect(warming).toContainText('Nothing is pinned.');
  await expect(pinnedCells).toHaveCount(0);

  expect(asked.filter((url) => url.endsWith('/shop/advice'))).toHaveLength(1);
});

test('an adopted disk whose dirty data is out of reach is deleted only with consent', async ({
  page,
  appliance,
  guard,
}) => {
  await ensureLicense(appliance);
  const hdd = await appliance.addDisk('old', 64 * MIB, 'hdd', 'precious');
  const ssd = await appliance.addDisk('lone', 64 * MIB, 'ssd');
  await appliance.api('POST', '/virtual-disks', { name: 'legacy', adoptDisk: hdd.id, exclusive: true });
  const cache = { disks: [ssd.id], mode: 'write-back', acceptUnprotected: true, writeBackBytesPerSecond: 1000 };
  await appliance.api('PUT', '/virtual-disks/legacy/ssd-cache?wait=true', { ...cache, ioType: 'file-system' });
  await fio(appliance, 'legacy', '--rw=write', '--bs=1m', '--size=8m', '--end_fsync=1');
  await appliance.stop();
  rmSync(ssd.path);
  await appliance.start();

  await page.goto('/virtual-disks/legacy');
  await signIn(page, await appliance.credentials('admin'));
  await expect(page.getByRole('alert', { name: 'Put the SSDs back' })).toBeVisible();
  await chooseAction(page, 'legacy', 'Delete');
  const dialog = page.getByRole('dialog');
  guard.expectRefusals(409);
  await button(dialog, 'Delete').click();
  await expect(dialog.getByRole('alert')).toBeVisible();
  await checkbox(dialog, 'Discard the dirty data for good').check();
  await dialog.getByLabel('Type legacy to confirm').fill('legacy');
  await expectAccessible(page, 'discard-dirty-data');
  await button(dialog, 'Delete').click();
  await expect(page).toHaveURL('/virtual-disks');
  await expect(appliance.api('GET', '/virtual-disks/legacy')).rejects.toThrow('not-found');
});
