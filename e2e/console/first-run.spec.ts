import type { Locator } from '@playwright/test';
import { execSync } from 'node:child_process';
import {
  button,
  checkbox,
  chooseAction,
  expect,
  expectAccessible,
  GIB,
  MIB,
  row,
  signIn,
  test,
  underLoad,
} from './harness';

test.use({ suite: 'first-run', role: null, permissions: ['clipboard-read', 'clipboard-write'] });

/** How much of a chart's scale its line climbs, from its first point to its last. */
function rise(chart: Locator): Promise<number> {
  return chart.evaluate((figure) => {
    const line = [...figure.querySelectorAll<SVGPathElement>('path.recharts-area-curve')].at(-1);
    const scale = figure.querySelector<SVGGElement>('.recharts-cartesian-grid-horizontal');
    if (!line || !scale) return 0;
    return (line.getPointAtLength(0).y - line.getPointAtLength(line.getTotalLength()).y) / scale.getBBox().height;
  });
}

test('from bare disks to a cached, exported virtual disk whose hit chart rises', async ({ page, appliance }) => {
  const hdd = appliance.makeFile('hdd', 4 * GIB);
  const ssd = appliance.makeFile('ssd', 128 * MIB);
  const dialog = page.getByRole('dialog');
  const nextStep = page.locator('[aria-current=step]');
  const goTo = (name: string): Promise<void> => page.getByRole('link', { name, exact: true }).click();

  await page.goto('/');
  await signIn(page, await appliance.credentials('admin'));
  await expect(nextStep).toContainText('Register your disks');
  await expectAccessible(page, 'dashboard-empty');

  await nextStep.getByRole('link').click();
  await button(page, 'Register disks').click();
  await button(dialog, 'Select all').click();
  await dialog.getByLabel(`Media of ${ssd}`).selectOption('ssd');
  await button(dialog, 'Register').click();
  await expect(dialog).toBeHidden();

  await goTo('Dashboard');
  await expect(nextStep).toContainText('Create a pool');
  await nextStep.getByRole('link').click();
  await button(page, 'Create pool').click();
  await dialog.getByLabel('Name').fill('tank');
  await checkbox(dialog, hdd).check();
  await button(dialog, 'Create').click();
  await expect(dialog).toBeHidden();

  await goTo('Dashboard');
  await button(nextStep, 'Create virtual disk').click();
  await dialog.getByLabel('Name').fill('db');
  await dialog.getByLabel('Size').fill('1,5 gb');
  await expectAccessible(page, 'create-virtual-disk');
  await button(dialog, 'Create').click();
  await expect(nextStep).toContainText('Give it an SSD cache');

  await goTo('Virtual Disks');
  await expect(row(page, 'db')).toContainText('1.5 GB');
  await goTo('db');
  const attach = page.getByRole('region', { name: 'Attach it' });
  await attach.getByRole('tab', { name: 'Images' }).click();
  await button(attach, 'Copy step 1').click();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  expect(command).toMatch(/^qemu-img info nbd:\/\/127\.0\.0\.1:\d+\/db$/);
  expect(execSync(command).toString()).toContain('1500000256 bytes');

  await underLoad(command.replace('qemu-img info ', ''), async () => {
    const hits = page.getByRole('figure', { name: 'Hit ratio' });
    await expect(hits.getByText(/^0% now$/)).toBeVisible();
    await expect(page.getByRole('table', { name: 'Connections' })).toContainText('127.0.0.1');

    await goTo('Virtual Disks');
    await chooseAction(page, 'db', 'Set SSD Caching');
    await checkbox(dialog, 'Enable').check();
    await dialog.getByRole('radio', { name: 'Database' }).check();
    await button(dialog, 'Select Disks').click();
    await checkbox(dialog, ssd).check();
    await expect(dialog.getByText('1 of 8 SSDs')).toBeVisible();
    await expect(dialog.getByRole('group', { name: 'RAM needed' })).toContainText(/needed[\d.]+ [KM]iB/);
    await expect(dialog.getByRole('group', { name: 'Warm-up estimate' })).toContainText(/\d min/);
    await expect(button(dialog, 'OK')).toBeDisabled();
    await expectAccessible(page, 'set-ssd-caching-unlicensed');
    await button(dialog, 'Start 90-day evaluation').click();
    await button(dialog, 'OK').click();
    await expect(row(page, 'db')).toContainText('on 1 SSD');

    await goTo('db');
    await expect.poll(() => rise(hits), { timeout: 120_000, intervals: [500] }).toBeGreaterThan(0.9);
    await expect(page.getByRole('group', { name: 'Warmth' })).toContainText(/Warm\d+% of reads hit|Warm>99%/);
    await expect(page.getByRole('region', { name: 'Heat map' })).toContainText(/of which (9\d|>99|100)% is cached/);
    await expectAccessible(page, 'virtual-disk');

    await page.getByText('Table', { exact: true }).click();
    await expect(page.getByRole('table', { name: 'Regions' }).getByRole('row').nth(1)).toContainText(/^[0-7] MiB/);
    for (const span of ['Hour', 'Day', 'Week']) {
      const asked = page.waitForResponse((reply) => reply.url().endsWith(`/db/history?span=${span.toLowerCase()}`));
      await page.getByText(span, { exact: true }).click();
      await asked;
      await expect(hits.locator('path.recharts-area-curve, circle').first()).toBeAttached();
    }

    await goTo('Dashboard');
    await expect(row(page.getByRole('table', { name: 'Busiest virtual disks' }), 'db')).toContainText('Database');
    await expect(nextStep).toBeHidden();
    await expect(page.getByText('Simulated')).toBeHidden();
    await expectAccessible(page, 'dashboard');
  });
});
