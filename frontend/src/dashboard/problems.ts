import { virtualDiskPath } from '../virtual-disks/VirtualDiskLink';
import type { Inventory } from './inventory';

export interface HealthProblem {
  subject: string;
  state: string;
  reason?: string | null;
  to: string;
}

/** Whatever is not online. Causes come before their effects: disks, pools, virtual disks, caches. */
export function problemsOf({ disks, pools, virtualDisks }: Inventory): HealthProblem[] {
  const diskById = new Map(disks.map((disk) => [disk.id, disk]));

  function cacheReason(ssdIds: string[]): string {
    const out = ssdIds.flatMap((id) => diskById.get(id) ?? []).filter((ssd) => ssd.state !== 'online');
    const causes = out.map((ssd) => `${ssd.path} ${ssd.state === 'missing' ? 'is missing' : 'has failed'}.`);
    return [...causes, 'The virtual disk serves on, with fewer hits.'].join(' ');
  }

  const all: HealthProblem[] = [
    ...disks.map(({ path, state, error }) => ({ subject: `Disk ${path}`, state, reason: error, to: '/disks' })),
    ...pools.map(({ name, state, error }) => ({ subject: `Pool ${name}`, state, reason: error, to: '/pools' })),
    ...virtualDisks.map(({ name, state, error }) => ({
      subject: `Virtual disk ${name}`,
      state,
      reason: error,
      to: virtualDiskPath(name),
    })),
    ...virtualDisks.flatMap(({ name, state, cache }) =>
      cache && state !== 'offline'
        ? {
            subject: `Cache of ${name}`,
            state: cache.state,
            reason: cacheReason(cache.disks),
            to: virtualDiskPath(name),
          }
        : [],
    ),
  ];
  return all.filter((problem) => problem.state !== 'online');
}
