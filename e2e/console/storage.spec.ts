import { readFileSync, rmSync } from 'node:fs';
import { action, button, chooseAction, expect, expectAccessible, expectNotified, GIB, MIB, row, test } from './harness';

// Each test builds on what the one before it left.
test.describe.configure({ mode: 'serial' });
test.use({ suite: 'storage' });

const MARKUP = '<img src=x onerror=alert(1)>';

test('an empty appliance leads to registering disks, several at once', async ({ page, appliance, guard }) => {
  appliance.makeFile('hdd1', 8 * GIB);
  appliance.makeFile('hdd2', 9 * GIB);
  appliance.makeFile('used', 8 * GIB, 'the only copy');
  appliance.makeFile(MARKUP, GIB);
  const ssd = appliance.makeFile('ssd', GIB);

  await page.goto('/pools');
  await expect(page.getByText('No pools yet')).toBeVisible();
  await expectAccessible(page, 'pools-empty');
  await page.getByRole('link', { name: 'Go to Disks' }).click();
  await button(page, 'Register disks').click();
  const dialog = page.getByRole('dialog');
  await button(dialog, 'Register').click();
  await expect(dialog.getByText('Select a disk, or enter a path.')).toBeVisible();

  guard.expectRefusals(400, 409);
  await dialog.getByLabel('Another path').fill(`${ssd}-mistyped`);
  await button(dialog, 'Register').click();
  await expect(dialog.getByLabel('Another path')).toHaveAccessibleDescription(/ssd-mistyped/);
  await dialog.getByLabel('Another path').clear();

  await button(dialog, 'Select all').click();
  await dialog.getByLabel(`Media of ${ssd}`).selectOption('ssd');
  await expectAccessible(page, 'disks-register');
  await button(dialog, 'Register').click();
  await expect(dialog).toBeHidden();

  await expect(row(page, 'Online')).toHaveCount(5);
  await expect(page.getByRole('cell', { name: 'SSD', exact: true })).toHaveCount(1);
  await expect(row(page, MARKUP)).toBeVisible();
  await expect(page.getByRole('link', { name: 'Go to Pools' })).toBeVisible();
});

test('a disk that is refused does not hold up the others', async ({ page, appliance, guard }) => {
  const gone = appliance.makeFile('gone', GIB);
  const spare = appliance.makeFile('spare', GIB);
  await page.goto('/disks');
  await button(page, 'Register disks').click();
  await page.getByRole('checkbox', { name: gone }).check();
  await page.getByRole('checkbox', { name: spare }).check();

  guard.expectRefusals(400, 409);
  rmSync(gone);
  await button(page, 'Register').click();
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText(/Registered 1 of 2\..*gone/);
  await button(page, 'Cancel').click();
  await expect(row(page, 'spare')).toBeVisible();
});

test('a disk is marked, probed and unregistered', async ({ page, appliance }) => {
  await page.goto('/disks');
  await chooseAction(page, 'spare', 'Mark as SSD');
  await expect(row(page, 'spare')).toContainText('SSD');

  appliance.makeFile('spare', GIB, 'written behind its back');
  await chooseAction(page, 'spare', 'Probe');
  await expectNotified(page, 'spare is online.');
  await expect(row(page, 'spare')).toContainText('Holds');

  await chooseAction(page, MARKUP, 'Details');
  await expect(page.getByRole('dialog', { name: MARKUP })).toContainText('1,073,741,824 bytes');
  await page.keyboard.press('Escape');

  await chooseAction(page, 'spare', 'Unregister');
  await expect(page.getByRole('dialog')).toContainText('The data on it stays');
  await button(page, 'Unregister').click();
  await expect(row(page, 'spare')).toBeHidden();
});

test('a pool takes a disk with data only after consent', async ({ page, guard }) => {
  await page.goto('/pools');
  await button(page, 'Create pool').click();
  const dialog = page.getByRole('dialog');
  for (const name of [/\/hdd1$/, /\/hdd2$/, /\/used$/]) await dialog.getByRole('checkbox', { name }).check();
  await dialog.getByRole('radio', { name: 'RAID 0' }).check();
  await dialog.getByLabel('Name').fill('tank');
  await button(dialog, 'Create').click();
  await expect(dialog.getByText('Agree to this, or choose other disks.')).toBeVisible();
  await expect(dialog.getByLabel('Overwrite this data')).toBeFocused();
  await dialog.getByLabel('Overwrite this data').check();

  guard.expectRefusals(400);
  await dialog.getByLabel('Name').fill('<b>tank</b>');
  await button(dialog, 'Create').click();
  await expect(dialog.getByLabel('Name')).toHaveAccessibleDescription(/letters, digits/);
  await expect(dialog.getByLabel('Name')).toBeFocused();
  await expect(dialog).toContainText('About 26.8 GB');
  await expectAccessible(page, 'pools-create');
  await dialog.getByLabel('Name').fill('tank');
  // The dialog's rows name the pool too once the disks are read again. This holds it open that long.
  await page.route('**/api/v1/pools', async (route) => {
    if (route.request().method() === 'GET') await new Promise((resolve) => setTimeout(resolve, 500));
    await route.continue();
  });
  await button(dialog, 'Create').click();

  await expect(row(page, 'tank')).toContainText('RAID 0, 3 disks');
  await expect(row(page, 'tank')).toContainText(/free of 26\.\d GB/);
  await expect(page.getByRole('link', { name: 'Go to Virtual Disks' })).toBeVisible();
});

test('what is in use cannot be removed, and says why', async ({ page, appliance }) => {
  await appliance.api('POST', '/virtual-disks', { name: 'db', pool: 'tank', sizeBytes: 6 * GIB });
  rmSync((await appliance.addDisk('pulled', 64 * MIB, 'hdd')).path);
  await page.goto('/disks');
  await expect(row(page, 'pulled')).toContainText('Missing');
  await expectAccessible(page, 'disks');
  await expect(await action(page, 'hdd1', 'In use: Pool tank')).toBeDisabled();

  await page.goto('/pools');
  await expect(await action(page, 'tank', 'It holds 1 virtual disk')).toBeDisabled();
  await expectAccessible(page, 'pools');

  await appliance.api('DELETE', '/virtual-disks/db');
  await page.reload();
  await chooseAction(page, 'tank', 'Delete');
  await expect(page.getByRole('dialog')).toContainText('frees 3 disks');
  await button(page, 'Delete').click();
  await expect(page.getByText('No pools yet')).toBeVisible();
});

test('the evaluation starts, a false licence is refused, and a true one installed', async ({
  page,
  appliance,
  guard,
}) => {
  await page.goto('/license');
  await expect(page.getByText('Unlicensed')).toBeVisible();
  await expectAccessible(page, 'license');
  await button(page, 'Start 90-day evaluation').click();
  await expect(page.getByText('Evaluation', { exact: true })).toBeVisible();

  async function upload(buffer: Buffer): Promise<void> {
    const chooser = page.waitForEvent('filechooser');
    await button(page, 'Upload licence').click();
    await (await chooser).setFiles({ name: 'our.license', mimeType: 'application/octet-stream', buffer });
  }
  guard.expectRefusals(400, 422);
  const license = readFileSync(await appliance.issueLicense(MARKUP), 'utf8');
  await upload(Buffer.from('Dear customer,'));
  await expect(page.getByRole('alert')).toContainText('is not a licence');
  await upload(Buffer.from(license.replace('onerror', 'onload')));
  await expect(page.getByRole('alert')).toContainText(/signature|changed/);

  // As an editor on Windows saves it.
  await upload(Buffer.from(`\ufeff${license.replaceAll('\n', '\r\n')}`));
  await expect(page.getByText('Licensed', { exact: true })).toBeVisible();
  await expect(page.getByText(MARKUP)).toBeVisible();
});

test('jobs show their outcome and their progress', async ({ page, appliance, guard }) => {
  await appliance.addPool('work', GIB);
  const ssd = await appliance.addDisk('cache', 64 * MIB, 'ssd');
  await appliance.api('POST', '/virtual-disks', { name: 'vm1', pool: 'work', sizeBytes: 256 * MIB });
  await appliance.api('PUT', '/virtual-disks/vm1/ssd-cache?wait=true', { disks: [ssd.id] });
  const job = await appliance.api<object>('DELETE', '/virtual-disks/vm1/ssd-cache?wait=true');
  await page.goto('/jobs');
  await expect(row(page, 'Set SSD caching')).toContainText('Succeeded');
  await expect(row(page, 'Remove SSD cache')).toContainText('Succeeded');

  // These jobs end too soon to be seen running, so the list is made to lag. Cancelling reaches the real service.
  const lagging = { ...job, state: 'running', progress: 0.4, secondsLeft: 200, ended: null };
  await page.route('**/api/v1/jobs?*', (route) => route.fulfill({ json: [lagging] }));
  await page.reload();
  await expect(page.getByRole('link', { name: '1 job running · 40%' })).toBeVisible();
  await expect(row(page, 'vm1')).toContainText('40%, 3 min 20 s left');
  await expectAccessible(page, 'jobs');
  guard.expectRefusals(409);
  await button(page, 'Cancel').click();
  await expect(page.getByRole('alert')).toContainText(/ended/);
});
