import { expect, type Page } from '@playwright/test';
import type Axe from 'axe-core';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

declare const axe: typeof Axe;

const AXE_SOURCE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const TABLET = { width: 768, height: 1024 };

async function settle(page: Page): Promise<void> {
  // Colours that are halfway through a transition would fail for contrast.
  await page.waitForFunction(() =>
    document.getAnimations().every((it) => it.playState !== 'running' || it.effect?.getTiming().iterations !== 1),
  );
}

/** Of the open dialog if there is one, since the page behind it is out of reach. */
function seriousFindings(page: Page, options: Axe.RunOptions): Promise<string[]> {
  return page.evaluate(async (chosen) => {
    const scope = document.querySelector('[role=dialog]') ?? document;
    const { violations } = await axe.run(scope, { ...chosen, resultTypes: ['violations'] });
    return violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
  }, options);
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
  await expect(page.getByRole('heading').first()).toBeVisible();
  await expect(page.locator('[role=status][aria-label=Loading]')).toHaveCount(0);
  // Loading axe costs more than a run of it, so a page keeps it.
  if (await page.evaluate(() => !('axe' in window))) await page.evaluate(`${AXE_SOURCE};undefined`);

  for (const scheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme: scheme });
    await expect(page.locator('html')).toHaveAttribute('data-mantine-color-scheme', scheme);
    await settle(page);
    await snap(page, `${name}-${scheme}`);
    // Only colours differ in the dark.
    const findings = await seriousFindings(page, scheme === 'dark' ? { runOnly: ['color-contrast'] } : {});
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
