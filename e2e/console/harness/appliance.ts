import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { components } from '../../../frontend/src/api/schema';

export type Schemas = components['schemas'];
export type Role = Schemas['User']['role'];

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

/** So that the same caches fit on every machine of 4 GB or more. */
const CACHE_MEMORY_BYTES = 2.75 * GIB;

const LAUNCHER = join(import.meta.dirname, '../../../target/dist/bin/hotblock');

/** A free port below those that the kernel hands out, so that no other socket gets it during a restart. */
async function lastingPort(): Promise<number> {
  for (let tries = 1; ; tries++) {
    const port = randomInt(20_000, 32_000);
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
      await once(server.close(), 'close');
      return port;
    } catch (error) {
      if (tries === 100) throw error;
    }
  }
}

/** The built product on free ports of loopback, with files as its only disks. */
export class Appliance {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'hotblock-console-')));
  url = '';
  log = '';
  private service?: ChildProcess;
  private licenses = 0;

  constructor() {
    // An empty sysfs hides this machine's own disks.
    ['disks', 'sysfs'].forEach((name) => mkdirSync(join(this.folder, name)));
    this.command('license', 'keygen', '--private-key=vendor.key', '--public-key=vendor.pub');
  }

  /** After a `stop`, it comes back at the same address. */
  async start(): Promise<void> {
    const flags = ['--data-dir=data', '--disk-dir=disks', '--license-key=vendor.pub', '--nbd-port=0', '--iscsi-port=0'];
    const port = this.url ? new URL(this.url).port : await lastingPort();
    const options = [
      `-Dhotblock.sysfs=${join(this.folder, 'sysfs')}`,
      `-Dhotblock.cache.memory-bytes=${CACHE_MEMORY_BYTES}`,
      '-XX:TieredStopAtLevel=1',
    ].join(' ');
    const service = spawn(LAUNCHER, ['serve', ...flags, `--http-port=${port}`], {
      cwd: this.folder,
      env: { ...process.env, HOTBLOCK_JAVA_OPTS: options },
    });
    this.service = service;
    this.log = '';
    this.url = await new Promise((resolve, reject) => {
      const read = (chunk: Buffer): void => {
        this.log += chunk.toString();
        const url = /is ready at (http:\/\/[\d.]+:\d+)\D/.exec(this.log)?.[1];
        if (url) resolve(url);
      };
      service.stdout.on('data', read);
      service.stderr.on('data', read);
      service.on('error', reject);
      service.on('close', () => reject(new Error(`The appliance did not start:\n${this.log}`)));
    });
  }

  async stop(): Promise<void> {
    if (this.service?.kill()) await once(this.service, 'exit');
  }

  async remove(): Promise<void> {
    await this.stop();
    rmSync(this.folder, { recursive: true });
  }

  /** Calls the API as an admin, and throws a refusal. */
  async api<Reply = unknown>(method: string, route: string, body?: object): Promise<Reply> {
    const response = await fetch(`${this.url}/api/v1${route}`, {
      method,
      headers: { Authorization: `Bearer ${this.secret('admin.token')}`, 'Content-Type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${route}: ${text}`);
    return JSON.parse(text || 'null') as Reply;
  }

  /** Makes a sparse file that can be registered, and gives its path. */
  makeFile(name: string, sizeBytes: number, content = ''): string {
    const path = join(this.folder, 'disks', name);
    writeFileSync(path, content);
    truncateSync(path, sizeBytes);
    return path;
  }

  addDisk(name: string, sizeBytes: number, media: 'hdd' | 'ssd', content = ''): Promise<Schemas['Disk']> {
    return this.api('POST', '/disks', { path: this.makeFile(name, sizeBytes, content), media });
  }

  /** A pool on one new hard disk. */
  async addPool(name: string, sizeBytes: number): Promise<Schemas['Pool']> {
    const disk = await this.addDisk(`${name}.hdd`, sizeBytes, 'hdd');
    return this.api('POST', '/pools', { name, raid: 'raid0', disks: [disk.id] });
  }

  /** The user who is named after a role, made when first asked for. */
  async credentials(role: Role): Promise<{ username: string; password: string }> {
    if (role === 'admin') return { username: role, password: this.secret('admin.password') };
    const password = `the password of ${role}`;
    const users = await this.api<Schemas['User'][]>('GET', '/users');
    if (!users.some((user) => user.name === role)) await this.api('POST', '/users', { name: role, role, password });
    return { username: role, password };
  }

  /** Gives the path of a new licence file for this appliance. */
  async issueLicense(licensee: string): Promise<string> {
    const { serial } = await this.api<Schemas['LicenseStatus']>('GET', '/license');
    const path = join(this.folder, `${++this.licenses}.license`);
    const flags = ['--private-key=vendor.key', `--serial=${serial}`, `--licensee=${licensee}`, `--out=${path}`];
    this.command('license', 'issue', ...flags);
    return path;
  }

  private command(...words: string[]): void {
    execFileSync(LAUNCHER, words, { cwd: this.folder });
  }

  private secret(file: string): string {
    return readFileSync(join(this.folder, 'data', file), 'utf8').trim();
  }
}
