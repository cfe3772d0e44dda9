import {
  addVirtualDisk,
  button,
  checkbox,
  chooseAction,
  expect,
  expectAccessible,
  MIB,
  openCaching,
  pollSooner,
  row,
  submit,
  test,
  tidyUp,
} from './harness';

test('an SSD is rated, scanned, put to the test, and warned of', async ({ page, appliance }) => {
  const ssd = await appliance.addDisk('candidate', 32 * MIB, 'ssd', 'old backups');
  const twin = await appliance.addDisk('twin', 32 * MIB, 'ssd');
  await appliance.api('PUT', `/disks/${twin.id}/rating`, { driveWritesPerDay: 0.3 });
  const dialog = page.getByRole('dialog');

  await pollSooner(page);
  await page.goto('/disks');
  await page.getByRole('searchbox').fill('candidate');
  await expect(row(page, 'candidate')).toContainText('Unknown');
  await chooseAction(page, 'candidate', 'Health and tests');
  await expect(page.getByRole('region', { name: 'SMART' })).toContainText('Unknown. A file has no SMART.');
  await expect(button(page, 'Locate')).toBeDisabled();

  await button(page, 'State rating').click();
  await dialog.getByLabel('The data sheet gives').selectOption('driveWritesPerDay');
  await dialog.getByLabel('Amount').fill('0,3');
  await submit(dialog, 'Save');
  await expect(page.getByRole('region', { name: 'Endurance' })).toContainText('0.3 drive writes a day');

  await button(page, 'Full scan').click();
  await expect(page.getByRole('region', { name: 'Surface scan', exact: true })).toContainText(
    '33.6 MB read, with no errors.',
  );
  await expect(page.getByRole('figure', { name: 'Read speed' })).toBeVisible();

  await button(page, 'Qualify').click();
  await expect(dialog).toContainText('Holds');
  await button(dialog, 'Erase and qualify').click();
  await expect(dialog).toContainText('That does not match.');
  await dialog.getByLabel('Type candidate to confirm').fill('candidate');
  await submit(dialog, 'Erase and qualify');
  const qualification = page.getByRole('region', { name: 'Qualification' });
  await expect(qualification).toContainText('Filling the disk twice.');
  await expectAccessible(page, 'disk');
  await qualification.getByRole('button', { name: 'Cancel' }).click();
  await expect(button(page, 'Qualify')).toBeEnabled();

  await addVirtualDisk(appliance, 'wearing');
  const caching = await openCaching(page, 'wearing');
  await expect(row(caching, 'candidate')).toContainText('FreeLow endurance');
  for (const { path } of [ssd, twin]) await checkbox(caching, path).check();
  await expect(caching).toContainText(`${ssd.path} is a low-endurance SSD`);
  await caching.getByRole('checkbox', { name: 'Mirror' }).check();
  await expect(caching).toContainText('may wear out together');
  await tidyUp(page, appliance, [], [ssd, twin]);
});
