// Starts the built product on an empty data folder and saves its API description as openapi.json.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import process from 'node:process';
import { createInterface } from 'node:readline';

const frontend = join(import.meta.dirname, '..');
const scratch = await mkdtemp(join(tmpdir(), 'hotblock-api-'));
const flags = [`--data-dir=${scratch}`, '--http-port=0', '--nbd-port=0', '--iscsi-port=0'];
const service = spawn(join(frontend, '../target/dist/bin/hotblock'), ['serve', ...flags], {
  stdio: ['ignore', 'pipe', 'inherit'],
  env: { ...process.env, HOTBLOCK_JAVA_OPTS: '-XX:TieredStopAtLevel=1' },
});
const ended = once(service, 'exit');

async function address() {
  for await (const line of createInterface(service.stdout)) {
    const url = /is ready at (http:\/\/[\d.]+:\d+)/.exec(line)?.[1];
    if (url) return url;
  }
  throw new Error('The service did not start. Build it with `make dist`.');
}

/** The service's order of keys varies from start to start, which would make for noisy diffs. */
function sortKeys(_key, value) {
  if (value === null || typeof value !== 'object' || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

try {
  const url = await address();
  service.stdout.resume();
  const token = (await readFile(join(scratch, 'admin.token'), 'utf8')).trim();
  const reply = await globalThis.fetch(`${url}/api/v1/openapi.json`, { headers: { Authorization: `Bearer ${token}` } });
  if (!reply.ok) throw new Error(`The service answered ${reply.status}.`);
  await writeFile(join(frontend, 'openapi.json'), JSON.stringify(await reply.json(), sortKeys, 2) + '\n');
} finally {
  service.kill();
  await ended;
  await rm(scratch, { recursive: true });
}
