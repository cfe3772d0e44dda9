import type { Page } from '@playwright/test';
import {
  button,
  chooseAction,
  ensureLicense,
  expect,
  expectNotified,
  MIB,
  row,
  type Schemas,
  test,
  tidyUp,
  whileSubmitting,
} from './harness';

/** Holds back the changes sent to `route` until they are let go, and counts them. */
async function holdChanges(page: Page, route: string): Promise<{ sent: () => number; letGo: () => void }> {
  let sent = 0;
  let letGo = (): void => undefined;
  const held = new Promise<void>((resolve) => (letGo = resolve));
  await page.route(`**/api/v1${route}`, async (call) => {
    if (call.request().method() !== 'GET') {
      sent++;
      await held;
    }
    await call.continue();
  });
  return { sent: () => sent, letGo };
}

test('a change is sent once, cannot be called off, and says how it ended', async ({ page, appliance }) => {
  const disks = [
    await appliance.addDisk('twice1', 64 * MIB, 'hdd'),
    await appliance.addDisk('twice2', 64 * MIB, 'hdd'),
  ];
  await appliance.api('POST', '/pools', { name: 'twice', raid: 'raid1', disks: disks.map(({ id }) => id) });
  const dialog = page.getByRole('dialog');
  await page.clock.install();
  await page.goto('/pools/twice');

  const scrubs = await holdChanges(page, '/pools/twice/scrubs');
  // Both in one task, before the button can show that it is at work.
  await button(page, 'Scrub now').evaluate((it: HTMLElement) => [it.click(), it.click()]);
  scrubs.letGo();
  await expectNotified(page, 'The scrub of twice has ended.');
  expect(scrubs.sent()).toBe(1);

  await page.getByRole('link', { name: 'Pools', exact: true }).click();
  const deletions = await holdChanges(page, '/pools/twice');
  await chooseAction(page, 'twice', 'Delete');
  await whileSubmitting(page, async () => {
    await page.clock.pauseAt(Date.now() + 600_000);
    await button(dialog, 'Delete').dblclick();
    await expect(button(dialog, 'Cancel')).toBeDisabled();
    await page.keyboard.press('Escape');
    await expect(dialog).toBeVisible();
    await page.clock.fastForward(5000);
    await page.clock.resume();
    await button(dialog, 'Go on in the background').click();
  });
  deletions.letGo();
  await expectNotified(page, '“Delete pool twice” is done.');
  expect(deletions.sent()).toBe(1);
  await tidyUp(page, appliance, [], disks);
});

test('a dialog that was left open changes nothing that has changed meanwhile', async ({ page, appliance, guard }) => {
  const disks: Schemas['Disk'][] = [];
  for (const bay of [1, 2, 3]) disks.push(await appliance.addDisk(`stale${bay}`, 64 * MIB, 'hdd'));
  const [first, second, spare] = disks.map(({ id }) => id);
  await appliance.api('POST', '/pools', { name: 'stale', raid: 'raid1', disks: [first, second] });
  const create = (): Promise<unknown> =>
    appliance.api('POST', '/virtual-disks', { name: 'reborn', pool: 'stale', sizeBytes: MIB });
  const setChannel = (leastSeverity: string): Promise<unknown> =>
    appliance.api('PUT', '/alert-channels/stale', { leastSeverity, webhook: { url: `${appliance.url}/hook` } });
  await create();
  await setChannel('warning');
  const dialog = page.getByRole('dialog');
  guard.expectRefusals(412);

  async function expectStale(label: string): Promise<void> {
    await button(dialog, label).click();
    await expect(dialog.getByRole('alert')).toContainText('meanwhile, so nothing was done. Close this form');
    // By now the page behind it is current, and the dialog must not have taken that on.
    await button(dialog, label).click();
    await expect(dialog.getByRole('alert')).toContainText('meanwhile');
    await button(dialog, 'Cancel').click();
  }

  await page.goto('/virtual-disks');
  await chooseAction(page, 'reborn', 'Delete');
  await appliance.api('DELETE', '/virtual-disks/reborn');
  await create();
  await dialog.getByLabel('Type reborn to confirm').fill('reborn');
  await expectStale('Delete');

  await page.getByRole('link', { name: 'Alerts' }).click();
  await chooseAction(page, 'stale', 'Edit');
  await setChannel('critical');
  await expectStale('Save');
  await expect(row(page, 'Webhook')).toContainText('Critical alerts');

  await page.getByRole('link', { name: 'Pools' }).click();
  await page.getByRole('link', { name: 'stale' }).click();
  await button(page, 'Choose spares').click();
  await appliance.api('PATCH', '/pools/stale', { spares: [spare] });
  await expectStale('Save');
  await expect(page.getByRole('region', { name: 'Spares' })).toContainText('stale3');

  await page.close();
  for (const route of ['/alert-channels/stale', '/virtual-disks/reborn', '/pools/stale'])
    await appliance.api('DELETE', route);
  await tidyUp(page, appliance, [], disks);
});

test('the longest names push nothing out of any table', async ({ page, appliance }) => {
  const name = 'w'.repeat(62);
  const pool = await appliance.addPool(name, 128 * MIB);
  const ssd = await appliance.addDisk(`${name}.ssd`, 64 * MIB, 'ssd');
  await ensureLicense(appliance);
  await appliance.api('POST', '/virtual-disks', { name, pool: name, sizeBytes: 8 * MIB });
  await appliance.api('PUT', `/virtual-disks/${name}/export`, { protocols: ['nbd'], allow: ['127.0.0.1'] });
  await appliance.api('POST', '/shared-caches', { name, disks: [ssd.id] });
  await appliance.api('PUT', `/virtual-disks/${name}/ssd-cache?wait=true`, { sharedCache: name });
  await appliance.api('PUT', `/alert-channels/${name}`, { webhook: { url: `${appliance.url}/hook` } });
  await appliance.api('POST', '/users', { name, role: 'viewer', password: 'a long password' });
  const token = await appliance.api<Schemas['CreatedToken']>('POST', '/tokens', { name });

  await page.goto('/system');
  const overflows = (): Promise<number[]> =>
    page.evaluate(() =>
      [document.documentElement, ...Array.from(document.querySelectorAll('table'), (it) => it.parentElement ?? it)]
        .map((box) => box.scrollWidth - box.clientWidth)
        .filter((excess) => excess > 0),
    );
  const links = [
    'Virtual Disks',
    'Shared Caches',
    'Pools',
    'Disks',
    'Exports',
    'Alerts',
    'Jobs',
    'Users',
    'API Tokens',
  ];
  for (const link of links) {
    await page.setViewportSize({ width: 1280, height: 860 });
    await page
      .getByRole('navigation')
      .getByRole('link', { name: new RegExp(`^${link}`) })
      .click();
    await expect(row(page, name).first()).toBeVisible();
    expect.soft(await overflows(), link).toEqual([]);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/long-${link}.png` });
    await page.setViewportSize({ width: 768, height: 1024 });
    expect.soft(await overflows(), `${link} on a tablet`).toEqual([]);
  }

  await tidyUp(page, appliance, [name], []);
  for (const kind of ['virtual-disks', 'shared-caches', 'pools', 'alert-channels', 'users']) {
    await appliance.api('DELETE', `/${kind}/${name}`);
  }
  await appliance.api('DELETE', `/tokens/${token.id}`);
  for (const id of [ssd.id, ...pool.disks]) await appliance.api('DELETE', `/disks/${id}`);
});
