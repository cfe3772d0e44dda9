import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Appliance, Schemas } from './appliance';

/** Runs qemu-io's commands as a host. A read with another pattern than `-P` fails. */
export async function asHost(appliance: Appliance, name: string, ...commands: string[]): Promise<void> {
  const body = { protocols: ['nbd'], allow: ['127.0.0.1'] };
  const { nbdUrl } = await appliance.api<Schemas['Export']>('PUT', `/virtual-disks/${name}/export`, body);
  execFileSync('qemu-io', ['-f', 'raw', ...commands.flatMap((command) => ['-c', command]), nbdUrl ?? '']);
}

/** fio as a host: it writes the first 8 MiB, and then reads them at random, slowly enough to leave the browser a core. */
export async function underLoad(nbdUrl: string, steps: () => Promise<void>): Promise<void> {
  const shared = ['--thread', '--ioengine=nbd', `--uri=${nbdUrl}`, '--size=8m'];
  const fill = ['--name=fill', '--rw=write', '--bs=1m'];
  const read = ['--name=read', '--stonewall', '--rw=randread', '--bs=8k', '--rate_iops=1000', '--time_based'];
  const fio = spawn('fio', [...shared, ...fill, ...read, '--runtime=600'], { stdio: 'ignore' });
  await once(fio, 'spawn');
  const ended = once(fio, 'exit');
  try {
    await steps();
  } finally {
    fio.kill('SIGKILL');
    await ended;
  }
}
