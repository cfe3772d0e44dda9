import { execFileSync } from 'node:child_process';
import {
  action,
  type Appliance,
  button,
  checkbox,
  chooseAction,
  expect,
  expectAccessible,
  expectNotified,
  GIB,
  MIB,
  pollSooner,
  row,
  type Schemas,
  submit,
  test,
  tidyUp,
} from './harness';

const EXPORT = { protocols: ['nbd'], allow: ['127.0.0.1'] };

/** Runs a command of qemu-io. A read with another pattern than `-P` fails. */
function asHost({ nbdUrl }: Schemas['Export'], command: string): void {
  execFileSync('qemu-io', ['-f', 'raw', '-c', command, nbdUrl ?? '']);
}

async function remove(appliance: Appliance, ...routes: string[]): Promise<void> {
  for (const route of routes) await appliance.api('DELETE', route);
}

test('a pool gains a group and a spare, and its first group leaves with no loss of data', async ({
  page,
  appliance,
}) => {
  const disks: Schemas['Disk'][] = [];
  for (const [index, mib] of [64, 64, 96, 96, 96, 64].entries()) {
    disks.push(await appliance.addDisk(`shelf${index + 1}`, mib * MIB, 'hdd'));
  }
  const [first, second, third, fourth, fifth, spare] = disks;
  await appliance.api('POST', '/pools', { name: 'growing', raid: 'raid1', disks: [first.id, second.id] });
  await appliance.api('POST', '/virtual-disks', { name: 'files', pool: 'growing', sizeBytes: 16 * MIB });
  const exported = await appliance.api<Schemas['Export']>('PUT', '/virtual-disks/files/export', EXPORT);
  asHost(exported, 'write -P 7 0 8M');
  const dialog = page.getByRole('dialog');
  const groups = page.getByRole('table', { name: 'RAID groups' });

  await pollSooner(page);
  await page.goto('/pools');
  await button(page.getByRole('region', { name: 'Spares for any pool' }), 'Choose disks').click();
  await checkbox(dialog, spare.path).check();
  await submit(dialog, 'Save');
  await expect(page.getByRole('region', { name: 'Spares for any pool' })).toContainText('shelf6');

  await page.getByRole('link', { name: 'growing' }).click();
  await expect(button(page, 'Remove group 1')).toBeDisabled();
  await button(page, 'Add group').click();
  await checkbox(dialog, third.path).check();
  await expect(dialog).toContainText('This group survives no failed disk');
  await button(dialog, 'Add').click();
  await expect(dialog.getByLabel('Accept that risk')).toBeFocused();
  await expectAccessible(page, 'group-add');
  for (const disk of [fourth, fifth]) await checkbox(dialog, disk.path).check();
  await expect(dialog).toContainText('About 201 MB as RAID 5');
  await expect(dialog.getByLabel('Accept that risk')).toBeHidden();
  await submit(dialog, 'Add');
  await expect(row(groups, 'Group 2')).toContainText('RAID 5, 3 HDDs');
  await expect(page.getByText('A RAID 1 + RAID 5 pool of 5 disks in 2 groups')).toBeVisible();
  await expect(page.getByRole('region', { name: 'Spares' })).toContainText('Too small for group 2.');
  await expectAccessible(page, 'pool-groups');

  for (const [member, fits] of [
    ['shelf1', true],
    ['shelf3', false],
  ] as const) {
    await button(page, `Replace ${member}`).click();
    await expect(dialog.getByRole('radio', { name: spare.path })).toBeEnabled({ enabled: fits });
    await submit(dialog, 'Cancel');
  }

  await button(page, 'Remove group 1').click();
  await expect(dialog).toContainText('may have data there: files');
  await expect(dialog).toContainText('frees shelf1 and shelf2');
  await expectAccessible(page, 'group-remove');
  await submit(dialog, 'Remove');
  await expectNotified(page, 'Group 1 has left growing.');
  await expect(row(groups, 'Group 1')).toBeHidden();
  asHost(exported, 'read -P 7 0 8M');

  await button(page, 'Add group').click();
  await checkbox(dialog, first.path).check();
  await dialog.getByLabel('Accept that risk').check();
  await submit(dialog, 'Add');
  await expect(page.getByRole('region', { name: 'Overview' })).toContainText('One failed disk can lose the pool.');
  await expect(button(page, 'Replace shelf1')).toBeDisabled();

  await page.close();
  await appliance.api('PUT', '/spares', { disks: [] });
  await remove(appliance, '/virtual-disks/files/export', '/virtual-disks/files', '/pools/growing');
  await tidyUp(page, appliance, [], disks);
});

test('a thin virtual disk exceeds its pool, and is renamed, moved and made thick', async ({
  page,
  appliance,
  guard,
}) => {
  await appliance.addPool('narrow', 64 * MIB);
  await appliance.addPool('wide', 512 * MIB);
  const dialog = page.getByRole('dialog');
  await pollSooner(page);
  await page.goto('/virtual-disks');
  await button(page, 'Create virtual disk').click();
  await dialog.getByLabel('Name').fill('draft');
  await dialog.getByRole('combobox', { name: 'Pool' }).selectOption('narrow');
  await dialog.getByLabel('Size').fill('256 MiB');
  await button(dialog, 'Create').click();
  await expect(dialog).toContainText('The pool has room for at most');
  await checkbox(dialog, 'Thin').check();
  await expect(dialog).toContainText('Hosts can then write more than');
  await expectAccessible(page, 'create-thin');
  await submit(dialog, 'Create');
  const exported = await appliance.api<Schemas['Export']>('GET', '/virtual-disks/draft/export');
  asHost(exported, 'write -P 9 0 52M');
  await expect(row(page, 'Pool narrow, thin')).toContainText(/268 MB5\d(\.\d)? MB used/);

  await page.getByRole('link', { name: 'Pools' }).click();
  await expect(row(page, 'narrow')).toContainText('268 MB provisioned');
  await page.getByRole('link', { name: 'narrow' }).click();
  await expect(page.getByRole('alert').filter({ hasText: 'running out of space' })).toContainText('Add group');
  await expectAccessible(page, 'pool-filling');
  await page.getByRole('link', { name: 'draft' }).click();

  // The page may refresh between the rename and its reply.
  guard.expectRefusals(404);
  await chooseAction(page, 'draft', 'Make thick');
  await expect(dialog).toContainText('needs another RAID group');
  await submit(dialog, 'Cancel');
  await chooseAction(page, 'draft', 'Rename');
  await dialog.getByLabel('New name').fill('mail');
  await expect(dialog).toContainText('keep the name draft');
  await expectAccessible(page, 'rename');
  await submit(dialog, 'Rename');
  await expect(page).toHaveURL('/virtual-disks/mail');
  await expect(page.getByText('Hosts know it as draft.')).toBeVisible();

  await chooseAction(page, 'mail', 'Move to pool');
  await dialog.getByRole('combobox', { name: 'Pool' }).selectOption('wide');
  await expect(checkbox(dialog, 'Thin')).toBeChecked();
  await expectAccessible(page, 'move');
  await submit(dialog, 'Move');
  await expectNotified(page, 'mail is now in wide.');
  await expect(page.getByText('A thin virtual disk of 268 MB in the pool wide')).toBeVisible();
  asHost(exported, 'read -P 9 0 52M');

  await chooseAction(page, 'mail', 'Make thick');
  await submit(dialog, 'Make thick');
  await expect(page.getByText('A virtual disk of 268 MB in the pool wide')).toBeVisible();
  await chooseAction(page, 'mail', 'Make thin');
  await submit(dialog, 'Make thin');
  expect(await appliance.api('GET', '/virtual-disks/mail')).toMatchObject({ thin: true, exportName: 'draft' });

  await page.close();
  await remove(appliance, '/virtual-disks/mail/export', '/virtual-disks/mail', '/pools/narrow', '/pools/wide');
});

test('an adopted disk moves into a pool, and the move of another is cancelled', async ({ page, appliance }) => {
  // The one is so large that reading its holes outlasts the test.
  const disks = [await appliance.addDisk('vast', 4096 * GIB, 'hdd'), await appliance.addDisk('md0', 32 * MIB, 'hdd')];
  await appliance.addPool('haven', GIB);
  await appliance.api('POST', '/virtual-disks', { name: 'laggard', adoptDisk: disks[0].id });
  await appliance.api('POST', '/virtual-disks', { name: 'settler', adoptDisk: disks[1].id });
  const dialog = page.getByRole('dialog');

  async function openMove(name: string): Promise<void> {
    await page.goto(`/virtual-disks/${name}`);
    await chooseAction(page, name, 'Move to pool');
    await dialog.getByRole('combobox', { name: 'Pool' }).selectOption('haven');
  }

  await pollSooner(page);
  await openMove('laggard');
  await checkbox(dialog, 'Thin').check();
  await submit(dialog, 'Move');
  await expect(page.getByText('It is moving to the pool haven.')).toBeVisible();
  await expect(await action(page, 'laggard', 'Rename')).toHaveText(/It is moving to haven/);
  await expect(page.getByRole('menuitem', { name: 'Set SSD Caching' })).toBeEnabled();
  await page.keyboard.press('Escape');
  await expectAccessible(page, 'moving');
  await button(page.getByRole('region', { name: 'Job: Move to pool' }), 'Cancel').click();
  await expectNotified(page, 'The job was cancelled.');
  expect(await appliance.api('GET', '/virtual-disks/laggard')).toMatchObject({ adoptDisk: disks[0].id, move: null });

  await openMove('settler');
  await expect(dialog).toContainText('never serve it to the same hosts again');
  await submit(dialog, 'Move');
  await expect(page.getByText('in the pool haven')).toBeVisible();

  await page.close();
  await remove(appliance, '/virtual-disks/laggard', '/virtual-disks/settler', '/pools/haven');
  await tidyUp(page, appliance, [], disks);
});
