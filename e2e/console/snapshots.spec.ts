import type { Locator, Page } from '@playwright/test';
import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  action,
  Appliance,
  asHost,
  button,
  checkbox,
  chooseAction,
  expect,
  expectAccessible,
  expectNotified,
  Guard,
  MIB,
  overTls,
  row,
  type Schemas,
  signIn,
  submit,
  test,
  whileLoggedIn,
} from './harness';

// One virtual disk's story. Each write has a pattern of its own, by which a read knows it.
test.describe.configure({ mode: 'serial' });

const card = (page: Page, name: string): Locator => page.getByRole('region', { name, exact: true });

test('a snapshot is taken, locked, read, cloned and restored', async ({ page, appliance, guard }) => {
  await appliance.addPool('books', 512 * MIB);
  for (const name of ['ledger', 'journal']) {
    await appliance.api('POST', '/virtual-disks', {
      name,
      pool: 'books',
      sizeBytes: 16 * MIB,
      thin: name === 'ledger',
    });
  }
  await asHost(appliance, 'ledger', 'write -P 1 0 8M');
  const dialog = page.getByRole('dialog');
  const snapshots = card(page, 'Snapshots');
  await page.goto('/virtual-disks/ledger');
  await button(snapshots, 'Take snapshot').click();
  await dialog.getByLabel('Name').fill('monday');
  await submit(dialog, 'Take snapshot');
  await asHost(appliance, 'ledger', 'write -P 2 0 4M');
  await expect(row(snapshots, 'monday')).toContainText(/4\.\d+ MB/);

  await chooseAction(page, 'snapshot monday', 'Lock');
  await expect(dialog).toContainText('This cannot be undone');
  await button(dialog, 'Lock').click();
  await expect(dialog).toContainText('Tick this to lock it.');
  await dialog.getByRole('checkbox').check();
  await expectAccessible(page, 'lock-snapshot');
  await submit(dialog, 'Lock');
  await expect(await action(page, 'snapshot monday', 'Delete')).toContainText('It is locked until');
  await page.getByRole('menuitem', { name: 'Read over NBD' }).click();
  execSync(await dialog.getByText(/^nbdcopy /).innerText(), { cwd: appliance.folder });
  const copy = readFileSync(join(appliance.folder, 'ledger@monday.raw'));
  expect(copy.equals(Buffer.alloc(16 * MIB).fill(1, 0, 8 * MIB))).toBe(true);
  await submit(dialog, 'Done');
  await expect(await action(page, 'ledger', 'Delete')).toContainText('A snapshot is locked until');
  await page.keyboard.press('Escape');

  await button(snapshots, 'Clone monday').click();
  await dialog.getByLabel('Name of the clone').fill('audit');
  await submit(dialog, 'Clone');
  await asHost(appliance, 'audit', 'read -P 1 0 8M');

  const body = { protocols: ['iscsi'], allow: ['127.0.0.1'] };
  const { iscsiUrl } = await appliance.api<Schemas['Export']>('PUT', '/virtual-disks/ledger/export', body);
  await whileLoggedIn(iscsiUrl ?? '', 'iqn.2030-01.example:clerk', {}, async () => {
    await button(snapshots, 'Restore monday').click();
    await expect(dialog).toContainText('It is in use by 127.0.0.1');
    await expect(button(dialog, 'Roll back')).toBeDisabled();
  });
  await submit(dialog, 'Roll back');
  await expectNotified(page, 'ledger is rolled back to monday.');
  await asHost(appliance, 'ledger', 'read -P 1 0 8M');
  await expect(row(snapshots, 'Kept by a rollback')).toBeVisible();

  await button(snapshots, 'Schedule').click();
  await dialog.getByLabel('How often').selectOption('Every week');
  for (const tier of ['Last', 'Daily', 'Weekly']) await dialog.getByLabel(tier, { exact: true }).fill('0');
  guard.expectRefusals(400);
  await button(dialog, 'Save').click();
  await expect(dialog.getByRole('group', { name: 'Snapshots to keep' })).toContainText('Keep at least one');
  await dialog.getByLabel('Monthly', { exact: true }).fill('3');
  await submit(dialog, 'Save');
  await expect(snapshots).toContainText('Keeps 3 monthly.');
  await expect(row(snapshots, 'Scheduled').first()).toBeVisible();
  await snapshots.getByRole('radio', { name: 'monday' }).check();
  await expect(snapshots.getByRole('row')).toHaveCount(2);
  await expectAccessible(page, 'snapshots');

  await row(snapshots, 'monday').getByRole('link', { name: 'audit' }).click();
  await expect(page.getByText('cloned from the snapshot monday of ledger')).toBeVisible();
});

test('a joint snapshot is taken from the list, and deleting names what goes and what stays', async ({
  page,
  appliance,
}) => {
  const dialog = page.getByRole('dialog');
  await page.goto('/virtual-disks');
  await button(page, 'Joint snapshot').click();
  await dialog.getByLabel('Name', { exact: true }).fill('closing');
  await dialog.getByRole('searchbox').fill('books');
  for (const name of ['ledger', 'journal']) await checkbox(dialog, name).check();
  await expect(dialog).toContainText('journal is thick');
  await expectAccessible(page, 'joint-snapshot');
  await submit(dialog, 'Take snapshot');
  const { id } = await appliance.api<Schemas['Snapshot']>('GET', '/virtual-disks/ledger/snapshots/closing');
  expect(await appliance.api('GET', '/virtual-disks/journal/snapshots')).toMatchObject([{ id }]);

  await appliance.api('POST', '/virtual-disks', {
    name: 'heir',
    cloneOf: { virtualDisk: 'journal', snapshot: 'closing' },
  });
  await page.goto('/virtual-disks/journal');
  await chooseAction(page, 'journal', 'Delete');
  await expect(dialog).toContainText('Its snapshot is deleted too: closing.');
  await expect(dialog).toContainText('Its clones stay whole: heir.');
  await submit(dialog, 'Cancel');
  await chooseAction(page, 'snapshot closing', 'Delete');
  await submit(dialog, 'Delete');
  await expect(card(page, 'Snapshots')).toContainText('There are none.');
  await page.goto('/pools/books');
  await expect(card(page, 'Overview')).toContainText(/They hold [\d.]+ MB: [\d.]+ MB for ledger/);
});

test('a virtual disk is replicated to a confirmed peer, which takes over and sends it back', async ({
  page,
  appliance,
  browser,
  guard,
}) => {
  test.slow();
  const far = new Appliance();
  try {
    await far.start();
    await far.addPool('vault', 512 * MIB);
    const context = await browser.newContext({ baseURL: far.url });
    const farGuard = new Guard(context, far.url);
    const there = await context.newPage();
    await there.goto('/peers');
    await signIn(there, await far.credentials('admin'));
    const fingerprint = await card(there, 'Receiving replicas').getByRole('definition').innerText();
    await button(there, 'Create replication token').click();
    await there.getByRole('dialog').getByLabel('Name').fill('near');
    await button(there.getByRole('dialog'), 'Create').click();
    const token = await there.getByRole('dialog').locator('pre').innerText();
    await submit(there.getByRole('dialog'), 'Done');
    expect(await far.api('GET', '/tokens')).toContainEqual(
      expect.objectContaining({ name: 'near', role: 'replication' }),
    );

    await overTls(far, async (url) => {
      const dialog = page.getByRole('dialog');
      guard.expectRefusals(409);
      await page.goto('/peers');
      await button(page, 'Add peer').click();
      await dialog.getByLabel('Name').fill('far');
      await dialog.getByLabel('Address').fill(url);
      await dialog.getByLabel('Token').fill(token);
      await button(dialog, 'Add').click();
      await expect(dialog).toContainText(fingerprint, { useInnerText: true });
      await expect(button(dialog, 'Add')).toBeDisabled();
      await expectAccessible(page, 'add-peer');
      await checkbox(dialog, 'The fingerprints are the same').check();
      await submit(dialog, 'Add');

      await page.goto('/virtual-disks/ledger');
      await button(page, 'Replicate').click();
      await expect(dialog.getByLabel('Pool there')).toHaveValue('vault');
      await dialog.getByLabel('How often').selectOption('');
      await expectAccessible(page, 'replicate');
      await submit(dialog, 'Replicate');
      await expect(card(page, 'Replication')).toContainText('Replicated');
      await asHost(appliance, 'ledger', 'write -P 3 0 64k');
      await button(card(page, 'Snapshots'), 'Replicate now').click();
      await expect(card(page, 'Replication')).toContainText(/with [\d.]+ k?B sent/);

      await there.reload();
      await row(card(there, 'Receiving replicas'), 'ledger').getByRole('link').click();
      await expect(row(card(there, 'Snapshots'), 'For replication')).toHaveCount(2);
      await expect(there.getByRole('button', { name: /^Restore / }).first()).toBeDisabled();
      await expectAccessible(there, 'replica');
      await button(there, 'Promote').click();
      await submit(there.getByRole('dialog'), 'Promote');
      await expect(card(there, 'Replication')).toContainText('only the difference');
      await asHost(far, 'ledger', 'read -P 3 0 64k', 'read -P 1 64k 1M', 'write -P 4 0 4k');
      await there.goto('about:blank');

      await button(card(page, 'Replication'), 'Replicate now').click();
      await button(page.getByRole('status', { name: 'The last replication to far failed' }), 'Demote').click();
      await submit(dialog, 'Demote');
      await expect(card(page, 'Replica')).toContainText('waits for a source');

      const back = await appliance.api<Schemas['CreatedToken']>('POST', '/tokens', {
        name: 'far',
        role: 'replication',
      });
      await far.api('POST', '/peers', { name: 'near', url: appliance.url, token: back.secret });
      await far.api('PUT', '/virtual-disks/ledger/replication', { peer: 'near', pool: 'books' });
      await far.api('POST', '/virtual-disks/ledger/replication/runs?wait=true');
      await expect(card(page, 'Replica')).toContainText('with the token far');
      await there.goto('/virtual-disks/ledger');
      await button(there, 'Stop replicating').click();
      await submit(there.getByRole('dialog'), 'Stop replicating');
      expect(await far.api('GET', '/replications')).toEqual([]);

      await page.getByRole('link', { name: 'Peers', exact: true }).click();
      await expectAccessible(page, 'peers');
      await chooseAction(page, 'far', 'Remove');
      await submit(dialog, 'Remove');
      await expect(page.getByText('No peers yet')).toBeVisible();
    });
    await context.close();
    expect(farGuard.faults).toEqual([]);
  } finally {
    await far.remove();
  }
});
