import { readFileSync, rmSync } from 'node:fs';
import {
  action,
  addCache,
  addVirtualDisk,
  button,
  checkbox,
  chooseAction,
  expect,
  expectAccessible,
  GIB,
  MIB,
  openCaching,
  pollSooner,
  row,
  type Schemas,
  signIn,
  test,
  tidyUp,
  underLoad,
} from './harness';

// The last test leaves 60 virtual disks behind, so this file's name is the last of those that share the appliance.

const EXPORT = { protocols: ['nbd'], allow: ['127.0.0.1'] };

test('a Ceph image is asked for by its configuration, pool and name', async ({ page, guard }) => {
  const dialog = page.getByRole('dialog');
  await page.goto('/virtual-disks');
  await button(page, 'Create virtual disk').click();
  await dialog.getByLabel('Use a Ceph RBD image').check();
  await dialog.getByLabel('Name').fill('remote');
  await dialog.getByLabel('Allowed hosts').fill('127.0.0.1');
  await button(dialog, 'Create').click();
  await expect(dialog.getByLabel('Ceph pool')).toHaveAccessibleDescription('Enter a pool.');

  guard.expectRefusals(400);
  await dialog.getByLabel('Ceph pool').fill('disks');
  await dialog.getByLabel('Image', { exact: true }).fill('vm1');
  await dialog.getByLabel('Ceph configuration').fill('ceph.conf');
  await button(dialog, 'Create').click();
  await expect(dialog.getByLabel('Ceph configuration')).toHaveAccessibleDescription(/This must be the absolute path/);
  await dialog.getByLabel('Ceph configuration').fill('/absent/<b>.conf');
  await button(dialog, 'Create').click();
  await expect(dialog.getByText('RBD image disks/vm1: /absent/<b>.conf cannot be read')).toBeVisible();
  await expectAccessible(page, 'create-rbd');
});

test('a disk is adopted, its refused export is put right, and it is given back', async ({ page, appliance, guard }) => {
  const disk = await appliance.addDisk('<b>old data', 32 * MIB, 'hdd', 'precious');
  const dialog = page.getByRole('dialog');
  await page.goto('/virtual-disks');
  await button(page, 'Create virtual disk').click();
  await dialog.getByLabel('Adopt a disk').check();
  await dialog.getByRole('combobox', { name: 'Disk' }).selectOption(disk.id);
  await dialog.getByLabel('Allowed hosts').fill('10.0.0.0/8, <i>server');

  guard.expectRefusals(400);
  await dialog.getByLabel('Name').fill('<b>');
  await button(dialog, 'Create').click();
  await expect(dialog.getByLabel('Name')).toHaveAttribute('aria-invalid', 'true');
  await dialog.getByLabel('Name').fill('legacy');
  await button(dialog, 'Create').click();
  await expect(dialog.getByLabel('Allowed hosts')).toHaveAccessibleDescription(/"<i>server" is not an IP address/);
  await expect(appliance.api('GET', '/virtual-disks/legacy')).rejects.toThrow('not-found');
  await dialog.getByLabel('Allowed hosts').fill('10.0.0.0/8, 192.168.1.5');
  await button(dialog, 'Create').click();

  await page.getByRole('link', { name: 'legacy' }).click();
  await expect(page.getByText(`on the adopted disk ${disk.path}`)).toBeVisible();
  await expect(page.getByText('10.0.0.0/8, 192.168.1.5/32')).toBeVisible();
  await chooseAction(page, 'legacy', 'Delete');
  await expect(dialog).toContainText('given back with its data');
  // The page may refresh between the deletion and its reply.
  guard.expectRefusals(404);
  await button(dialog, 'Delete').click();
  await expect(page).toHaveURL('/virtual-disks');
  await expect(row(page, 'legacy')).toBeHidden();
  expect(readFileSync(disk.path, 'latin1').slice(0, 8)).toBe('precious');
});

test('a virtual disk is grown, limited, exported, taken from its host and deleted', async ({
  page,
  appliance,
  guard,
}) => {
  await addVirtualDisk(appliance, 'vm');
  const dialog = page.getByRole('dialog');
  await pollSooner(page);
  await page.goto('/virtual-disks');
  await chooseAction(page, 'vm', 'Grow');
  await dialog.getByLabel('New size').fill('1 TB');
  await button(dialog, 'Grow').click();
  await expect(dialog).toContainText('The pool has room for at most');
  await expectAccessible(page, 'grow');
  await dialog.getByLabel('New size').fill('100 MB');
  await button(dialog, 'Grow').click();
  await expect(row(page, 'vm-pool')).toContainText('100 MB');

  await chooseAction(page, 'vm', 'Limits');
  await dialog.getByLabel('Requests a second').fill('many');
  await button(dialog, 'Save').click();
  await expect(dialog).toContainText('Enter a whole number');
  await dialog.getByLabel('Requests a second').fill('5000');
  await dialog.getByLabel('Throughput').fill('200 MB/s');
  await expectAccessible(page, 'limits');
  await button(dialog, 'Save').click();
  await expect(page.getByText('vm is limited to 5000 IOPS and 200 MB/s.')).toBeVisible();

  await page.getByRole('link', { name: 'Exports' }).click();
  await button(page, 'Export a virtual disk').click();
  await dialog.getByLabel('Virtual disk').selectOption('vm');
  await expectAccessible(page, 'export');
  await button(dialog, 'Export').click();
  await expect(row(page, '/vm')).toContainText('Read and write');
  await expectAccessible(page, 'exports');

  const { nbdUrl } = await appliance.api<Schemas['Export']>('GET', '/virtual-disks/vm/export');
  await underLoad(nbdUrl ?? '', async () => {
    await page.getByRole('link', { name: 'vm', exact: true }).click();
    await expect(page.getByRole('figure', { name: 'Hit ratio' })).toContainText('0% now');
    await button(page, 'Edit export').click();
    await checkbox(dialog, 'Read-only').check();
    await button(dialog, 'Save').click();
    await expect(page.getByRole('region', { name: 'Attach it' })).toContainText('Read-only');

    await chooseAction(page, 'vm', 'Delete');
    await expect(dialog).toContainText('All data on vm is lost');
    await expect(dialog).toContainText('in use by 127.0.0.1');
    await expectAccessible(page, 'delete-virtual-disk');
    await button(dialog, 'Cancel').click();
    await chooseAction(page, 'vm', 'Stop exporting');
    await expect(dialog).toContainText('This disconnects 127.0.0.1');
    await button(dialog, 'Stop exporting').click();
    await expect(page.getByText('No host is connected.')).toBeVisible();
  });

  await chooseAction(page, 'vm', 'Delete');
  await dialog.getByLabel('Type vm to confirm').fill('vm');
  guard.expectRefusals(404);
  await button(dialog, 'Delete').click();
  await expect(page).toHaveURL('/virtual-disks');
  await expect(appliance.api('GET', '/virtual-disks/vm')).rejects.toThrow('not-found');
});

test('an outage is announced, and then the dashboard leads to the repair of what is lost', async ({
  page,
  appliance,
  guard,
}) => {
  await addVirtualDisk(appliance, 'ailing');
  const lost = await addCache(appliance, 'ailing');
  const spare = await appliance.addDisk('spare.ssd', 48 * MIB, 'ssd');
  await pollSooner(page);
  await page.goto('/pools');
  await expect(row(page, 'ailing-pool')).toBeVisible();

  guard.expectOutage();
  guard.expectRefusals(401);
  await appliance.stop();
  const notice = page.getByRole('alert').filter({ hasText: 'Hotblock is unreachable' });
  await expect(notice).toBeVisible();
  await expect(row(page, 'ailing-pool')).toBeVisible();
  await expectAccessible(page, 'unreachable');
  // A page that has not been opened yet needs nothing but its data.
  await page.getByRole('link', { name: 'Dashboard' }).click();
  await expect(page.getByRole('heading', { name: 'Dashboard' })).toBeVisible();
  await page.getByRole('link', { name: 'Pools', exact: true }).first().click();

  rmSync(lost.path);
  await appliance.start();
  await expect(notice).toBeHidden();
  // A restart ends every session.
  await signIn(page, await appliance.credentials('admin'));
  await expect(row(page, 'ailing-pool')).toContainText('Online');

  await page.getByRole('link', { name: 'Dashboard' }).click();
  const problems = page.getByRole('table', { name: 'Active alerts' });
  await expect(row(problems, `Disk ${lost.path}`)).toContainText('is missing');
  await expect(row(problems, 'Cache of ailing')).toContainText(`It lacks ${lost.path}`);
  await expect(page.getByRole('link', { name: 'Alerts' })).toHaveAccessibleName('Alerts 2 active alerts');
  await expectAccessible(page, 'dashboard-problems');
  await problems.getByRole('link', { name: 'Cache of ailing' }).click();
  await expect(page.getByRole('region', { name: 'SSD cache' })).toContainText('Offline');

  const dialog = await openCaching(page, 'ailing');
  await checkbox(dialog, lost.path).uncheck();
  await checkbox(dialog, spare.path).check();
  await button(dialog, 'OK').click();
  await expect(dialog).toBeHidden();
  await appliance.api('DELETE', `/disks/${lost.id}`);
  await page.getByRole('link', { name: 'Dashboard' }).click();
  await expect(page.getByRole('group', { name: 'Health' })).toContainText('No problems');
  await tidyUp(page, appliance, ['ailing'], [spare]);
});

for (const role of ['viewer', 'support'] as const) {
  test.describe(() => {
    test.use({ role });

    test(`${role} can look at virtual disks but not change them`, async ({ page, appliance }) => {
      const name = `for-${role}`;
      await addVirtualDisk(appliance, name);
      const ssd = await addCache(appliance, name);
      await appliance.api('PUT', `/virtual-disks/${name}/export`, EXPORT);

      await page.goto('/');
      await expect(page.getByRole('figure', { name: 'IOPS' })).toBeVisible();
      await page.getByRole('link', { name: 'Exports' }).click();
      await expect(await action(page, name, 'Stop exporting')).toBeDisabled();
      await page.getByRole('link', { name: 'Virtual Disks' }).click();
      await expect(button(page, 'Create virtual disk')).toBeDisabled();
      await page.getByRole('link', { name }).click();
      await expect(page.getByRole('region', { name: 'SSD cache' })).toContainText('Database');
      await expect(button(page, 'Set SSD Caching')).toBeDisabled();
      await expect(button(page, 'Edit export')).toBeDisabled();

      await (await action(page, name, 'Delete')).press('Enter');
      await expect(page.getByRole('menuitem', { disabled: true })).toHaveText(Array(10).fill(/Only an admin/));
      await expect(page.getByRole('dialog')).toBeHidden();
      await tidyUp(page, appliance, [name], [ssd]);
    });
  });
}

test('many virtual disks are paged, sorted and searched, with no request for a row', async ({ page, appliance }) => {
  await appliance.addPool('many', 4 * GIB);
  for (let number = 1; number <= 60; number++) {
    await appliance.api('POST', '/virtual-disks', { name: `guest-${number}`, pool: 'many', sizeBytes: number * 4096 });
  }
  const asked: string[] = [];
  page.on('request', (request) => asked.push(request.url()));

  await page.goto('/virtual-disks');
  const links = page.getByRole('table', { name: 'Virtual disks' }).getByRole('link');
  await page.getByRole('searchbox').fill('guest');
  await expect(page.getByText('1–25 of 60')).toBeVisible();
  await button(page, 'Page 3').click();
  await expect(links.last()).toHaveText('guest-60');
  await button(page, 'Size').click();
  await button(page, 'Size').click();
  await expect(links.first()).toHaveText('guest-60');
  await page.getByRole('searchbox').fill('guest-4');
  await expect(links).toHaveCount(11);
  await expectAccessible(page, 'virtual-disks');
  expect(asked.filter((url) => url.includes('guest-'))).toEqual([]);

  await chooseAction(page, 'guest-43', 'Set SSD Caching');
  await expect(page.getByRole('dialog')).toContainText('guest-43');
});
