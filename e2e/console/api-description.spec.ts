import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from './harness';

test('the console is built from the API description that the service gives', async ({ appliance }) => {
  const committed: unknown = JSON.parse(readFileSync(join(import.meta.dirname, '../../frontend/openapi.json'), 'utf8'));
  expect(await appliance.api('GET', '/openapi.json'), 'run `npm run api` in frontend/').toEqual(committed);
});
