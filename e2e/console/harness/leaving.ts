import { type Locator, type Page, selectors } from '@playwright/test';

/**
 * A click returns before the page that it leaves, or the dialog that it submits, has gone. A locator that is meant for
 * what comes next could match that instead. So every action and assertion first waits until nothing is leaving.
 */
export async function waitOutWhatIsLeaving(page: Page): Promise<void> {
  // After a handler, Playwright waits until its locator matches nothing.
  await page.addLocatorHandler(leaving(page), () => Promise.resolve());
}

/** For a test of what a form shows while it is being submitted. */
export async function whileSubmitting(page: Page, steps: () => Promise<void>): Promise<void> {
  await page.removeLocatorHandler(leaving(page));
  await steps();
  await waitOutWhatIsLeaving(page);
}

function leaving(page: Page): Locator {
  return page.locator('leaving=');
}

export async function registerLeaving(): Promise<void> {
  await selectors.register('leaving', () => ({
    queryAll: (): Element[] => {
      const content = document.querySelector<HTMLElement>('[data-page]');
      const left = content && content.dataset.page !== location.pathname;
      const submitted = document.querySelector('form[aria-busy=true]');
      return left || submitted ? [document.body] : [];
    },
  }));
}
