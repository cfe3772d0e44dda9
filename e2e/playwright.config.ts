import { defineConfig } from '@playwright/test';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

function findChromium(): string {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const found = ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
  if (!found) throw new Error('The browser tests need Chromium on the PATH. `src/set-up test` installs it.');
  return found;
}

export default defineConfig({
  testDir: 'console',
  outputDir: 'target/browser-tests',
  // One appliance and one browser already fill two cores.
  workers: 1,
  // Only a failing test waits this long, and a busy machine must not fail one.
  timeout: 360_000,
  expect: { timeout: 60_000 },
  forbidOnly: !!process.env.CI,
  reporter: 'list',
  use: {
    // Without a graphics card, emulating one costs more than drawing directly.
    launchOptions: { executablePath: findChromium(), args: ['--disable-gpu', '--disable-software-rasterizer'] },
    viewport: { width: 1360, height: 860 },
    locale: 'en-GB',
    timezoneId: 'UTC',
    contextOptions: { reducedMotion: 'reduce' },
    actionTimeout: 60_000,
    navigationTimeout: 60_000,
    screenshot: 'only-on-failure',
  },
});
