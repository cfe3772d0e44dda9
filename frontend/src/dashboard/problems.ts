import type { Schemas } from '../api/client';
import { formatBytes } from '../format/size';
import { describeCondition, poolPath } from '../pools/pools';
import { SHARED_CACHES_PATH } from '../shared-caches/sharedCaches';
import { shownState } from '../virtual-disks/state';
import { virtualDiskPath } from '../virtual-disks/VirtualDiskLink';
import type { Inventory } from './inventory';

export interface HealthProblem {
  subject: string;
  state: string;
  reason?: string | null;
  to: string;
}

function consequence({ hasLoss, mode, activeMode, dirtyBytes }: Schemas['CacheSummary']): string {
  if (hasLoss) return 'Some dirty data is damaged. Reading it fails until it is overwritten or its loss is accepted.';
  if (mode === activeMode) return 'The virtual disk serves on, with fewer hits.';
  const left = dirtyBytes ? ` ${formatBytes(dirtyBytes)} of dirty data is still to be written back.` : '';
  return `It runs write-through until it is repaired.${left}`;
}

/** Whatever is not online. Causes come before their effects: disks, pools, shared caches, virtual disks, caches. */
export function problemsOf({ disks, pools, sharedCaches, virtualDisks }: Inventory): HealthProblem[] {
  const diskById = new Map(disks.map((disk) => [disk.id, disk]));

  function cacheReason(cache: Schemas['CacheSummary']): string {
    const out = cache.disks.flatMap((id) => diskById.get(id) ?? []).filter((ssd) => ssd.state !== 'online');
    const causes = out.map((ssd) => `${ssd.path} ${ssd.state === 'missing' ? 'is missing' : 'has failed'}.`);
    return [...causes, consequence(cache)].join(' ');
  }

  const all: HealthProblem[] = [
    ...disks.map(({ path, state, error }) => ({ subject: `Disk ${path}`, state, reason: error, to: '/disks' })),
    ...pools.map((pool) => ({
      subject: `Pool ${pool.name}`,
      state: pool.state,
      reason: describeCondition(pool),
      to: poolPath(pool.name),
    })),
    ...sharedCaches.map(({ name, state, error }) => ({
      subject: `Shared cache ${name}`,
      state,
      reason: error,
      to: SHARED_CACHES_PATH,
    })),
    ...virtualDisks.map((disk) => {
      const { state, error } = shownState(disk);
      return { subject: `Virtual disk ${disk.name}`, state, reason: error, to: virtualDiskPath(disk.name) };
    }),
    ...virtualDisks.flatMap(({ name, state, cache }) =>
      cache && state !== 'offline'
        ? {
            subject: `Cache of ${name}`,
            state: cache.state,
            reason: cacheReason(cache),
            to: virtualDiskPath(name),
          }
        : [],
    ),
  ];
  return all.filter((problem) => problem.state !== 'online');
}
