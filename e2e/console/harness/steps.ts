import { expect, type Locator, type Page } from '@playwright/test';

export async function signIn(page: Page, credentials: { username: string; password: string }): Promise<void> {
  await page.getByLabel('Username').fill(credentials.username);
  await page.getByLabel('Password').fill(credentials.password);
  await page.getByRole('button', { name: 'Sign in' }).click();
}

export function button(scope: Page | Locator, name: string): Locator {
  return scope.getByRole('button', { name, exact: true });
}

export function row(scope: Page | Locator, text: string): Locator {
  return scope.getByRole('row').filter({ hasText: text });
}

/** Presses a dialog's button, and waits for the dialog to have done its work. */
export async function submit(dialog: Locator, label: string): Promise<void> {
  await button(dialog, label).click();
  await expect(dialog).toBeHidden();
}

export async function tabTo(page: Page, target: Locator): Promise<void> {
  await expect(target).toBeEnabled();
  for (let presses = 0; presses < 200; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press('Tab');
  }
  throw new Error(`Tab never reaches ${String(target)}.`);
}

/** Opens the Actions menu of `subject`, and gives one of its items. */
export async function action(page: Page, subject: string, item: string): Promise<Locator> {
  await button(page, `Actions for ${subject}`).click();
  return page.getByRole('menuitem', { name: item });
}

export async function chooseAction(page: Page, subject: string, item: string): Promise<void> {
  await (await action(page, subject, item)).click();
}
