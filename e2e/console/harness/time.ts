import { expect, type Page } from '@playwright/test';

declare const announced: string[];

/** For a test that waits for a page to refresh by itself: from the next load on, that takes a second at most. */
export async function pollSooner(page: Page): Promise<void> {
  await page.addInitScript(() => {
    const repeat = window.setInterval.bind(window);
    Object.assign(window, { setInterval: (task: () => void, ms: number) => repeat(task, Math.min(ms, 1000)) });
  });
}

/** A notification leaves after four seconds, which a test on a busy machine can miss. So the page keeps their texts. */
export async function recordNotifications(page: Page): Promise<void> {
  await page.addInitScript(() => {
    const texts: string[] = [];
    const shown = document.getElementsByClassName('mantine-Notification-root');
    Object.assign(window, { announced: texts });
    new MutationObserver(() => {
      texts.push(...Array.from(shown, (it) => it.textContent).filter((text) => !texts.includes(text)));
    }).observe(document, { childList: true, subtree: true });
  });
}

export async function expectNotified(page: Page, text: string): Promise<void> {
  await expect.poll(() => page.evaluate(() => announced.join('\n')), { intervals: [200] }).toContain(text);
}
