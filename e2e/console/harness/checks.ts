import { AxeBuilder } from '@axe-core/playwright';
import { expect, type Page } from '@playwright/test';
import { join } from 'node:path';

const TABLET = { width: 768, height: 1024 };

async function settle(page: Page): Promise<void> {
  // Colours that are halfway through a transition would fail for contrast.
  await page.waitForFunction(() =>
    document.getAnimations().every((it) => it.playState !== 'running' || it.effect?.getTiming().iterations !== 1),
  );
}

async function snap(page: Page, name: string): Promise<void> {
  const folder = process.env.SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), animations: 'disabled' });
}

/**
 * Checks the page as it stands: axe finds nothing serious in light or dark, and it fits a tablet's width.
 * With SCREENSHOTS set to a folder, it leaves a picture of each of the three there.
 */
export async function expectAccessible(page: Page, name: string): Promise<void> {
  for (const scheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme: scheme });
    await expect(page.locator('html')).toHaveAttribute('data-mantine-color-scheme', scheme);
    await settle(page);
    await snap(page, `${name}-${scheme}`);
    // The console has no frames, which is all that the slower default mode is for. Only colours differ in the dark.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ['violations'] });
    const { violations } = await (scheme === 'dark' ? axe.withRules(['color-contrast']) : axe).analyze();
    const findings = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
    expect.soft(findings, `axe on ${name}, ${scheme}`).toEqual([]);
  }

  const viewport = page.viewportSize() ?? TABLET;
  await page.setViewportSize(TABLET);
  await expect
    .poll(() => page.evaluate(() => document.documentElement.scrollWidth), `the width of ${name} on a tablet`)
    .toBeLessThanOrEqual(TABLET.width);
  await snap(page, `${name}-tablet`);
  await page.setViewportSize(viewport);
}
