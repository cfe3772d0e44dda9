import type { Locator, Page } from '@playwright/test';
import { type Appliance, MIB, type Schemas } from './appliance';
import { button, chooseAction } from './steps';

/** A virtual disk of 64 MiB, in a pool of its own. */
export async function addVirtualDisk(appliance: Appliance, name: string): Promise<void> {
  await appliance.addPool(`${name}-pool`, 512 * MIB);
  await appliance.api('POST', '/virtual-disks', { name, pool: `${name}-pool`, sizeBytes: 64 * MIB });
}

export async function ensureLicense(appliance: Appliance): Promise<void> {
  const { state } = await appliance.api<Schemas['LicenseStatus']>('GET', '/license');
  if (state === 'none') await appliance.api('POST', '/license/evaluation');
}

/** Gives the virtual disk a cache on one new SSD. */
export async function addCache(appliance: Appliance, name: string, ssdBytes = 48 * MIB): Promise<Schemas['Disk']> {
  await ensureLicense(appliance);
  const ssd = await appliance.addDisk(`${name}.ssd`, ssdBytes, 'ssd');
  await appliance.api('PUT', `/virtual-disks/${name}/ssd-cache?wait=true`, { ioType: 'database', disks: [ssd.id] });
  return ssd;
}

export function cacheOf(appliance: Appliance, name: string): Promise<Schemas['Cache']> {
  return appliance.api('GET', `/virtual-disks/${name}/ssd-cache`);
}

/** Removes the caches of the virtual disks, and unregisters the disks. The page leaves first, or it would get a 404. */
export async function tidyUp(
  page: Page,
  appliance: Appliance,
  cached: string[],
  disks: Schemas['Disk'][],
): Promise<void> {
  await page.close();
  for (const name of cached) await appliance.api('DELETE', `/virtual-disks/${name}/ssd-cache?wait=true`);
  for (const { id } of disks) await appliance.api('DELETE', `/disks/${id}`);
}

/** Opens Set SSD Caching from the list, enables it and shows the SSDs. */
export async function openCaching(page: Page, name: string): Promise<Locator> {
  await page.goto('/virtual-disks');
  await page.getByRole('searchbox').fill(name);
  await chooseAction(page, name, 'Set SSD Caching');
  const dialog = page.getByRole('dialog', { name: 'Set SSD Caching' });
  await dialog.getByRole('checkbox', { name: 'Enable' }).check();
  await button(dialog, 'Select Disks').click();
  return dialog;
}

export function checkbox(scope: Locator, name: string): Locator {
  return scope.getByRole('checkbox', { name, exact: true });
}
