import {
  addCache,
  addVirtualDisk,
  button,
  cacheOf,
  checkbox,
  ensureLicense,
  expect,
  expectAccessible,
  MIB,
  openCaching,
  row,
  type Schemas,
  submit,
  tabTo,
  test,
  tidyUp,
} from './harness';

// No file before this one may license the appliance.
test('a licence is uploaded on the spot, and an SSD with data is erased only with consent', async ({
  page,
  appliance,
}) => {
  await addVirtualDisk(appliance, 'first');
  const ssd = await appliance.addDisk('<img src=x onerror=alert(1)>', 48 * MIB, 'ssd', 'holiday photos');
  const license = await appliance.issueLicense('Example Ltd');
  const dialog = await openCaching(page, 'first');
  await checkbox(dialog, ssd.path).check();
  await expect(dialog.getByText('SSD caching needs a licence')).toBeVisible();
  await dialog.locator('input[type=file]').setInputFiles(license);
  await expect(dialog.getByText('SSD caching needs a licence')).toBeHidden();

  await expect(dialog.getByRole('listitem')).toContainText(`${ssd.path} holds`);
  await expect(dialog.locator('img')).toHaveCount(0);
  await expect(button(dialog, 'OK')).toBeDisabled();
  await checkbox(dialog, 'Erase 1 SSD').check();
  await expectAccessible(page, 'set-ssd-caching-wipe');
  await checkbox(dialog, ssd.path).uncheck();
  await checkbox(dialog, ssd.path).check();
  await expect(checkbox(dialog, 'Erase 1 SSD')).not.toBeChecked();
  await checkbox(dialog, 'Erase 1 SSD').check();
  await submit(dialog, 'OK');

  await page.getByRole('link', { name: 'first' }).click();
  await expect(page.getByRole('region', { name: 'SSD cache' })).toContainText('<img src=x onerror=alert(1)>');
  await tidyUp(page, appliance, ['first'], [ssd]);
});

test('by keyboard alone: custom parameters, a change of type, and turning it off', async ({
  page,
  appliance,
  guard,
}) => {
  await ensureLicense(appliance);
  await addVirtualDisk(appliance, 'keys');
  const ssd = await appliance.addDisk('keys.ssd', 48 * MIB, 'ssd');
  const { keyboard } = page;
  const dialog = page.getByRole('dialog');
  const menu = button(page, 'Actions for keys');
  const open = async (): Promise<void> => {
    await keyboard.press('Enter');
    await expect(page.getByRole('menuitem', { name: 'Set SSD Caching' })).toBeFocused();
    await keyboard.press('Enter');
    await expect(checkbox(dialog, 'Enable')).toBeFocused();
  };
  const ok = async (): Promise<void> => {
    // Until the preview has caught up, OK may yet be disabled, which would take the focus from it.
    await expect(dialog.getByRole('status', { name: 'Summary' })).toHaveAttribute('aria-busy', 'false');
    await tabTo(page, button(dialog, 'OK'));
    await keyboard.press('Enter');
    await expect(dialog).toBeHidden();
    await expect(menu).toBeFocused();
  };

  await page.goto('/virtual-disks');
  await tabTo(page, menu);
  await open();
  await keyboard.press('Space');
  await tabTo(page, dialog.getByRole('radio', { name: 'Adaptive' }));
  for (let presses = 0; presses < 4; presses++) await keyboard.press('ArrowDown');
  await tabTo(page, dialog.getByLabel('Sub-block'));
  await keyboard.press('ArrowDown');
  await tabTo(page, dialog.getByLabel('Populate on read'));
  await keyboard.type('300');
  await tabTo(page, button(dialog, 'Select Disks'));
  await keyboard.press('Enter');
  await tabTo(page, checkbox(dialog, ssd.path));
  await keyboard.press('Space');
  await tabTo(page, dialog.getByLabel('Sequential bypass'));
  await keyboard.type('16 MiB\n');
  await expect(dialog.getByText('Enter 0 to 255.')).toBeVisible();
  await expect(dialog.getByLabel('Populate on read')).toBeFocused();
  await expectAccessible(page, 'set-ssd-caching-custom');
  await keyboard.press('Control+A');
  await keyboard.type('3');
  await ok();
  expect(await cacheOf(appliance, 'keys')).toMatchObject({
    custom: { blockBytes: 2 * MIB, subBlockBytes: 32_768, populateOnRead: 3, populateOnWrite: 2 },
    sequentialBypassBytes: 16 * MIB,
  });

  await open();
  await tabTo(page, dialog.getByRole('radio', { name: 'Customization' }));
  await keyboard.press('ArrowUp');
  await expect(dialog.getByText('Changing the I/O type empties the cache.')).toBeVisible();
  await ok();
  expect(await cacheOf(appliance, 'keys')).toMatchObject({ ioType: 'web-service', sequentialBypassBytes: 16 * MIB });

  // Someone else changes the cache while the form is open.
  await open();
  await appliance.api('PATCH', '/virtual-disks/keys/ssd-cache?wait=true', { sequentialBypassBytes: 8 * MIB });
  guard.expectRefusals(412);
  await keyboard.press('Space');
  await button(dialog, 'OK').press('Enter');
  await expect(dialog).toContainText('has been changed or replaced meanwhile');
  await button(dialog, 'Cancel').press('Enter');
  await expect(menu).toBeFocused();

  await open();
  await keyboard.press('Space');
  await expect(dialog.getByText('This removes the cache and frees 1 SSD')).toBeVisible();
  await ok();
  await expect(row(page, 'keys')).toContainText('Off');
  await tidyUp(page, appliance, [], [ssd]);
});

test('a disk that cannot be chosen says why, and one taken meanwhile is refused', async ({
  page,
  appliance,
  guard,
}) => {
  await addVirtualDisk(appliance, 'picky');
  await addVirtualDisk(appliance, 'rival');
  const taken = await addCache(appliance, 'rival');
  const hdd = await appliance.addDisk('spinning', 48 * MIB, 'hdd');
  const ssds: Schemas['Disk'][] = [];
  for (let number = 1; number <= 9; number++) ssds.push(await appliance.addDisk(`nvme${number}`, 32 * MIB, 'ssd'));

  const dialog = await openCaching(page, 'picky');
  await expect(button(dialog, 'OK')).toBeDisabled();
  for (const ssd of ssds.slice(0, 8)) await checkbox(dialog, ssd.path).check();
  await expect(dialog.getByText('8 of 8 SSDs')).toBeVisible();
  const reasons = { spinning: 'Not an SSD', 'rival.ssd': /It .*cache.*"rival"/, nvme9: 'at most 8 SSDs' };
  for (const [name, reason] of Object.entries(reasons)) {
    await expect(row(dialog, name)).toContainText(reason);
    await expect(row(dialog, name).getByRole('checkbox')).toBeDisabled();
  }

  // Between the last preview and OK, another admin takes one of the SSDs.
  await expect(dialog.getByRole('status', { name: 'Summary' })).toHaveAttribute('aria-busy', 'false');
  guard.expectRefusals(409);
  await page.route('**/picky/ssd-cache', async (route) => {
    await appliance.api('PATCH', '/virtual-disks/rival/ssd-cache?wait=true', { disks: [taken.id, ssds[0].id] });
    await route.continue();
  });
  await button(dialog, 'OK').click();
  await expect(dialog.getByRole('alert').first()).toContainText(/nvme1 .*"rival"/);
  await page.unrouteAll();
  await checkbox(dialog, ssds[0].path).uncheck();
  await submit(dialog, 'OK');
  expect((await cacheOf(appliance, 'picky')).disks).toHaveLength(7);

  await tidyUp(page, appliance, ['picky', 'rival'], [taken, hdd, ...ssds]);
});

test('a large SSD is refused for the limit and for memory, and fits with the most allowed', async ({
  page,
  appliance,
}) => {
  await ensureLicense(appliance);
  await appliance.addPool('huge-pool', 8e12);
  await appliance.api('POST', '/virtual-disks', { name: 'huge', pool: 'huge-pool', sizeBytes: 6e12 });
  const ssd = await appliance.addDisk('large.ssd', 3.84e12, 'ssd');
  const dialog = await openCaching(page, 'huge');
  const [size, ok] = [dialog.getByLabel('Size', { exact: true }), button(dialog, 'OK')];

  await dialog.getByRole('radio', { name: 'Web Service' }).check();
  await checkbox(dialog, ssd.path).check();
  await expect(size).toHaveAccessibleDescription(/counts as 3.84 TB/);
  await expect(dialog.getByText('3.84 TB of 2.4 TB')).toBeVisible();
  await expect(ok).toBeDisabled();
  await expectAccessible(page, 'set-ssd-caching-limit');
  await button(dialog, 'The most allowed').click();
  await expect(dialog.getByText('2.4 TB of 2.4 TB')).toBeVisible();
  await expect(ok).toBeEnabled();

  await dialog.getByRole('radio', { name: 'Database' }).check();
  await expect(size).toHaveAccessibleDescription(/needs [\d.]+ GB of memory, and 2.95 GB is available/);
  await expect(ok).toBeDisabled();
  await button(dialog, 'The most allowed').click();
  await expect(dialog.getByRole('group', { name: 'RAM needed' })).toContainText('needed2.75 GiB');
  await expect(ok).toBeEnabled();

  await size.fill('much');
  await ok.click();
  await expect(size).toHaveAccessibleDescription(/Enter a size/);
  await size.fill('1,5 gb');
  await submit(dialog, 'OK');
  expect(await cacheOf(appliance, 'huge')).toMatchObject({ sizeBytes: 1.5e9 });
  await tidyUp(page, appliance, ['huge'], [ssd]);
});
