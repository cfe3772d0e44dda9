import type { Schemas } from '../api/client';
import { formatPercent } from '../charts/figures';
import type { Disk } from '../disks/disks';
import { formatBytes } from '../format/size';
import { count } from '../format/text';
import { isRedundant } from './levels';

export type Pool = Schemas['Pool'];
export type Member = Pool['members'][number];

export function poolPath(name: string): string {
  return `/pools/${encodeURIComponent(name)}`;
}

/** It takes no part in the pool until it is replaced or rebuilt. */
export function isOut({ state }: Member): boolean {
  return state !== 'online' && state !== 'rebuilding';
}

/** What is under way is the replacement of working disks, which costs no redundancy. */
export function isOnlyCopying({ members }: Pool): boolean {
  return members.some(({ replacement }) => replacement) && !members.some(({ state }) => state === 'rebuilding');
}

export const NO_REPLACEMENT =
  'A RAID 0 pool has no other copy to rebuild a disk from. Save what can be read to another pool.';

export function describeTolerance({ state, spareFailures }: Pool): string | null {
  if (state === 'offline') return null;
  if (spareFailures === 0) return `${state === 'online' ? 'One' : 'One more'} failed disk can lose the pool.`;
  return `It survives ${count(spareFailures, state === 'online' ? 'failed disk' : 'more failed disk')}.`;
}

/** Why a pool is not online, and how near it is to a loss. */
export function describeCondition(pool: Pool): string | null | undefined {
  const { state, raid, error, rebuild } = pool;
  if (state === 'online' && rebuild) return rebuild.error ?? `${formatPercent(rebuild.progress)} of a disk is copied.`;
  if (state === 'online' || state === 'offline' || !isRedundant(raid)) return error;
  const cause = rebuild ? (rebuild.error ?? `${formatPercent(rebuild.progress)} is rebuilt.`) : error;
  return [cause, describeTolerance(pool)].filter(Boolean).join(' ');
}

export function tooSmall(disk: Disk, leastBytes: number | null | undefined): string | undefined {
  if (!leastBytes || disk.sizeBytes >= leastBytes) return undefined;
  return `Too small by ${formatBytes(leastBytes - disk.sizeBytes)}.`;
}
