import { execFileSync } from 'node:child_process';
import {
  addVirtualDisk,
  type Appliance,
  button,
  checkbox,
  ensureLicense,
  expect,
  expectAccessible,
  expectNotified,
  MIB,
  type Schemas,
  test,
  tidyUp,
} from './harness';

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
  const { recommended, writeBackRecommended } = await appliance.api<Schemas['Advice']>(
    'GET',
    '/virtual-disks/shop/advice',
  );
  await advisor.getByText('Table', { exact: true }).click();
  await expect(advisor.getByRole('cell', { name: 'recommended' })).toContainText(
    `${Math.round(100 * (recommended?.timeShare ?? NaN))}%`,
  );

  await advisor.getByText('Write-back', { exact: true }).click();
  await expect(advisor.getByRole('cell', { name: 'recommended' })).toContainText(
    `${Math.round(100 * (writeBackRecommended?.timeShare ?? NaN))}%`,
  );
  await button(advisor, 'Use write-back').click();
  await expect(dialog.locator('input[value=write-back]')).toBeChecked();
  await expect(checkbox(dialog, 'Mirror the SSDs')).toBeChecked();
  await button(dialog, 'Cancel').click();

  await button(advisor, 'Use this recommendation').click();
  await dialog.getByLabel('Wear budget').fill('20 GB a day');
  await expect(dialog.locator(`input[value=${recommended?.ioType}]`)).toBeChecked();
  await dialog.getByRole('radio', { name: 'Adaptive' }).check();
  await expect(dialog.getByRole('cell', { name: 'Learned', exact: true })).toHaveCount(2);
  await checkbox(dialog, ssd.path).check();
  await button(dialog, 'OK').click();
  await expect(dialog).toBeHidden();
  expect(await appliance.api('GET', '/virtual-disks/shop/ssd-cache')).toMatchObject({
    ioType: 'adaptive',
    sizeBytes: recommended?.cacheBytes,
    wearBudgetBytesPerDay: 20e9,
  });
  await expect(page.getByRole('region', { name: 'SSD cache' })).toContainText('20 GB a day. It has cost no hits.');

  const warming = page.getByRole('region', { name: 'Warm and pin' });
  await button(warming, 'Warm now').click();
  await dialog.getByLabel('Rate').fill('500 kB/s');
  await button(dialog, 'Warm now').click();
  const job = page.getByRole('region', { name: 'Job: Warm now' });
  await expect(job).toContainText(/%, .* left/);
  await button(job, 'Cancel').click();
  await expect(job).toBeHidden();

  await button(warming, 'Pin a range').click();
  await dialog.getByLabel('Start').fill('48 MiB');
  await dialog.getByLabel('Length').fill('8 MiB');
  await dialog.getByLabel('Rate').fill('10 kB/s');
  await button(dialog, 'Pin').click();
  await button(page.getByRole('region', { name: 'Job: Load pinned ranges' }), 'Cancel').click();
  await expect(warming.getByRole('row').nth(1)).toContainText(/8 MiB, \d+% loaded/);
  await button(warming, 'Load the rest').click();
  await button(dialog, 'Load').click();
  await expect(warming.getByRole('row').nth(1).getByRole('cell')).toHaveText(['48 MiB', '56 MiB', '8 MiB', 'Unpin']);
  await button(warming, 'Unpin the range from 48 MiB').click();
  await expect(warming).toContainText('Nothing is pinned.');

  await button(warming, 'Warm now').click();
  await dialog.getByLabel('Start').fill('1 GB');
  await button(dialog, 'Warm now').click();
  await expect(dialog.getByLabel('Start')).toHaveAccessibleDescription(/ends at 67.1 MB/);
  await dialog.getByLabel('Start').fill('0');
  await button(dialog, 'Warm now').click();
  await expectNotified(page, 'The cache of shop is warmed.');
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
  await tidyUp(page, appliance, ['shop'], [ssd]);
});
