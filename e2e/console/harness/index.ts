import { test as base, expect } from '@playwright/test';
import { Appliance, type Role, type Schemas } from './appliance';
import { Guard } from './guard';
import { registerLeaving, waitOutWhatIsLeaving } from './leaving';
import { recordNotifications } from './time';

export { expect };
export * from './appliance';
export * from './checks';
export { Guard };
export * from './iscsi';
export { whileSubmitting } from './leaving';
export * from './load';
export * from './steps';
export * from './storage';
export { expectNotified, pollSooner } from './time';
export * from './tls';

interface PerTest {
  /** Who is signed in when the test begins. */
  role: Role | null;
  guard: Guard;
}

interface PerWorker {
  /**
   * Files that name the same suite share one appliance, and run in the order of their names. On the default one, a test
   * leaves behind no cache and nothing that is not online. A file that needs an empty appliance names its own.
   */
  suite: string;
  appliance: Appliance;
  selectorEngines: void;
}

export const test = base.extend<PerTest, PerWorker>({
  suite: ['shared', { scope: 'worker', option: true }],
  role: ['admin', { option: true }],

  appliance: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const appliance = new Appliance();
      try {
        await appliance.start();
        await use(appliance);
      } finally {
        await appliance.remove();
      }
    },
    { scope: 'worker', timeout: 300_000 },
  ],

  selectorEngines: [
    // eslint-disable-next-line no-empty-pattern -- As above.
    async ({}, use) => use(await registerLeaving()),
    { scope: 'worker', auto: true },
  ],

  baseURL: ({ appliance }, use) => use(appliance.url),

  guard: [
    async ({ context, appliance }, use, testInfo) => {
      const guard = new Guard(context, appliance.url);
      await use(guard);
      if (testInfo.status !== 'passed') await testInfo.attach('service.log', { body: appliance.log.slice(-4000) });
      expect(guard.faults).toEqual([]);
    },
    { auto: true },
  ],

  page: async ({ page, appliance, role }, use) => {
    if (role) {
      const { csrfToken } = (await (await page.request.get('/api/v1/session')).json()) as Schemas['SessionState'];
      const data = await appliance.credentials(role);
      await expect(
        await page.request.post('/api/v1/session', { headers: { 'X-CSRF-TOKEN': csrfToken }, data }),
      ).toBeOK();
    }
    await recordNotifications(page);
    await waitOutWhatIsLeaving(page);
    await use(page);
  },
});
