import type { Locator } from '@playwright/test';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import {
  abandonReservation,
  addVirtualDisk,
  button,
  checkbox,
  expect,
  expectAccessible,
  pollSooner,
  row,
  type Schemas,
  test,
  whileLoggedIn,
} from './harness';

const INITIATOR = 'iqn.2026-01.org.example:host1';
const AWKWARD_USER = "<b>o'neil $(id)";

test('a host logs in with the mutual CHAP that the dialog made', async ({ page, appliance, guard }) => {
  await addVirtualDisk(appliance, 'lun');
  const dialog = page.getByRole('dialog');
  const field = (name: string): Locator => dialog.getByRole('textbox', { name, exact: true });
  await pollSooner(page);
  await page.goto('/virtual-disks/lun');
  await button(page, 'Export').click();
  await field('iSCSI initiators').fill(INITIATOR);
  await dialog.getByRole('radio', { name: 'Mutual' }).check();
  await expect(dialog).toContainText('must do without NBD');
  await checkbox(dialog, 'NBD').uncheck();
  await field('Allowed hosts').fill('10.0.0.7/2');
  await expect(dialog).toContainText('from 0.0.0.0 to 63.255.255.255');
  await field('Allowed hosts').fill('127.0.0.1');
  await field('CHAP user').fill(AWKWARD_USER);
  await field('CHAP secret').fill('short ');
  await expect(dialog).toContainText('ends with a space');
  await field('Mutual CHAP user').fill('san');
  await button(dialog, 'Generate a Mutual CHAP secret').click();

  guard.expectRefusals(400);
  await button(dialog, 'Export').click();
  await expect(field('CHAP secret')).toHaveAccessibleDescription(/12 to 255 bytes/);
  await expectAccessible(page, 'export-chap');
  await button(dialog, 'Generate a CHAP secret').click();
  const chap = {
    LIBISCSI_CHAP_USERNAME: AWKWARD_USER,
    LIBISCSI_CHAP_PASSWORD: await field('CHAP secret').inputValue(),
    LIBISCSI_CHAP_TARGET_USERNAME: 'san',
    LIBISCSI_CHAP_TARGET_PASSWORD: await field('Mutual CHAP secret').inputValue(),
  };
  await button(dialog, 'Export').click();

  // Saving with empty secrets must keep them, or the login below fails.
  const attach = page.getByRole('region', { name: 'Attach it' });
  await button(attach, 'Edit export').click();
  await expect(field('CHAP secret')).toBeEmpty();
  await checkbox(dialog, 'iSCSI').uncheck();
  await checkbox(dialog, 'NBD').check();
  await expect(checkbox(dialog, 'Over NBD')).toBeChecked();
  await button(dialog, 'Save').click();
  await expect(dialog).toContainText('Untick NBD');
  await checkbox(dialog, 'NBD').uncheck();
  await checkbox(dialog, 'iSCSI').check();
  await button(dialog, 'Save').click();
  await expect(dialog).toBeHidden();
  await expect(attach).toContainText(INITIATOR);

  const { iscsiUrl, iscsiPortals } = await appliance.api<Schemas['Export']>('GET', '/virtual-disks/lun/export');
  await whileLoggedIn(iscsiUrl ?? '', INITIATOR, chap, async () => {
    await expect(row(page.getByRole('table', { name: 'Connections' }), INITIATOR).getByRole('cell')).toContainText([
      'iSCSI',
      INITIATOR,
      '127.0.0.1:',
      ...iscsiPortals,
      AWKWARD_USER,
      'No',
    ]);
  });

  // A real shell must hand the name and the typed secret over unchanged. iscsiadm itself needs root and a daemon.
  const steps = await attach.locator('pre').filter({ hasText: 'SECRET' }).allTextContents();
  const script = ['iscsiadm() { printf "[%s]" "$@"; }', ...steps].join('\n');
  const words = execFileSync('bash', ['-c', script], { input: ' a\\ "$b" *\nother\n', encoding: 'utf8' });
  expect(words).toContain(`[node.session.auth.username][-v][${AWKWARD_USER}]`);
  expect(words).toContain('[node.session.auth.password][-v][ a\\ "$b" *]');

  await attach.getByRole('tab', { name: 'Windows' }).click();
  await expect(attach.getByRole('tabpanel')).toContainText('Not tested');
  await attach.scrollIntoViewIfNeeded();
  await expectAccessible(page, 'attach-windows');
  await page.getByRole('link', { name: 'Exports' }).click();
  await expect(row(page.getByRole('table', { name: 'Exports' }), iscsiUrl ?? '')).toContainText('Mutual CHAP');
});

test('a vanished host loses its reservation, and NBD needs the certificate', async ({ page, appliance, guard }) => {
  await addVirtualDisk(appliance, 'quorum');
  const body = { protocols: ['iscsi', 'nbd'], allow: ['127.0.0.1'] };
  const exported = await appliance.api<Schemas['Export']>('PUT', '/virtual-disks/quorum/export', body);
  await abandonReservation(exported, INITIATOR, 0xfeed_0000_0000_0001n);

  const dialog = page.getByRole('dialog');
  const reservations = page.getByRole('region', { name: 'SCSI reservations' });
  await page.goto('/virtual-disks/quorum');
  await expect(reservations).toContainText('Write exclusive');
  await expect(row(reservations, INITIATOR)).toContainText(/feed000000000001/i);

  // Someone else changes the export while the form is open.
  await button(page, 'Edit export').click();
  await checkbox(dialog, 'Require TLS for NBD').check();
  const theirs = { protocols: ['iscsi', 'nbd'], allow: ['127.0.0.0/24'] };
  await appliance.api('PUT', '/virtual-disks/quorum/export', theirs);
  guard.expectRefusals(412);
  await button(dialog, 'Save').click();
  await expect(dialog).toContainText('has been changed or replaced meanwhile');
  await expectAccessible(page, 'export-changed-meanwhile');
  await button(dialog, 'Cancel').click();

  await button(page, 'Edit export').click();
  await expect(dialog.getByRole('textbox', { name: /Allow/ })).toHaveValue(/127\.0\.0\.0\/24/);
  await checkbox(dialog, 'Require TLS for NBD').check();
  await button(dialog, 'Save').click();
  const attach = page.getByRole('region', { name: 'Attach it' });
  await expect(attach.getByRole('tab', { name: 'NBD' })).toHaveText(['NBD over TLS']);
  await attach.getByRole('tab', { name: 'NBD' }).click();
  const downloading = page.waitForEvent('download');
  await attach.getByRole('link', { name: 'Download certificate' }).click();
  const download = await downloading;
  await download.saveAs(join(appliance.folder, download.suggestedFilename()));

  // The first two steps, but with a folder of the test's own.
  const steps = (await attach.locator('pre').allTextContents()).slice(0, 2).join('\n');
  const script = steps.replaceAll('/etc/hotblock', join(appliance.folder, 'trusted'));
  const output = execFileSync('sh', ['-ec', script], { cwd: appliance.folder, encoding: 'utf8' });
  expect(output).toContain('with TLS');
  await expect(attach).toContainText(/Fingerprint=(\S+)/.exec(output)?.[1] ?? 'a fingerprint');
  await expectAccessible(page, 'attach-tls');

  await button(reservations, 'Clear').click();
  await button(dialog, 'Clear').click();
  await expect(reservations).toContainText('There is no persistent reservation');
  await expect(button(reservations, 'Clear')).toBeDisabled();
});
