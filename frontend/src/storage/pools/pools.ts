import type { Schemas } from '../../api/client';
import { formatPercent } from '../../monitoring/charts/figures';
import type { Disk } from '../disks/disks';
import { formatBytes } from '../../ui/format/size';
import { count, someOf } from '../../ui/format/text';
import { isRedundant } from './levels';

export type Pool = Schemas['Pool'];
export type PoolGroup = Schemas['PoolGroup'];
export type Member = Pool['members'][number];

export function poolPath(name: string): string {
  return `/pools/${encodeURIComponent(name)}`;
}

/** For a list to choose from. */
export function poolOption({ name, state, freeBytes }: Pool): { value: string; label: string } {
  return { value: name, label: `${name} (${freeBytes == null ? state : `${formatBytes(freeBytes)} free`})` };
}

export function roomiest(pools: Pool[]): Pool | undefined {
  return pools.toSorted((a, b) => (b.freeBytes ?? 0) - (a.freeBytes ?? 0))[0];
}

export function groupOf({ groups }: Pool, disk: string): PoolGroup | undefined {
  return groups.find(({ disks }) => disks.includes(disk));
}

/** Whether any of its disks could be rebuilt. */
export function hasRedundancy({ groups }: Pool): boolean {
  return groups.some(({ raid }) => isRedundant(raid));
}

/** It takes no part in the pool until it is replaced or rebuilt. */
export function isOut({ state }: Member): boolean {
  return state !== 'online' && state !== 'rebuilding';
}

/** What is under way is the replacement of working disks, which costs no redundancy. */
export function isOnlyCopying({ members }: Pool): boolean {
  return members.some(({ replacement }) => replacement) && !members.some(({ state }) => state === 'rebuilding');
}

/** What to do about a degraded pool, which depends on the groups that ail. */
export function describeRepair({ groups }: Pool): string {
  const ailing = groups.filter(({ state }) => state !== 'online');
  const bare = ailing.filter(({ raid }) => !isRedundant(raid));
  return [
    (bare.length === 0 || bare.length < ailing.length) &&
      'Hosts are still served. Replace each disk that is out, or put it back.',
    bare.length > 0 &&
      'RAID 0 has no other copy to rebuild a disk from. Add a group and remove the ailing one, or save what can be read to another pool.',
  ]
    .filter(Boolean)
    .join(' ');
}

export function describeTolerance({ state, spareFailures }: Pool | PoolGroup): string | null {
  if (state === 'offline') return null;
  if (spareFailures === 0) return `${state === 'online' ? 'One' : 'One more'} failed disk can lose the pool.`;
  return `It survives ${count(spareFailures, state === 'online' ? 'failed disk' : 'more failed disk')}.`;
}

/** Why a pool is not online, and how near it is to a loss. */
export function describeCondition(pool: Pool): string | null | undefined {
  const { state, error, rebuild } = pool;
  if (state === 'online' && rebuild) return rebuild.error ?? `${formatPercent(rebuild.progress)} of a disk is copied.`;
  if (state === 'online' || state === 'offline' || !hasRedundancy(pool)) return error;
  const cause = rebuild ? (rebuild.error ?? `${formatPercent(rebuild.progress)} is rebuilt.`) : error;
  return [cause, describeTolerance(pool)].filter(Boolean).join(' ');
}

export function describeGroupCondition(group: PoolGroup): string | null {
  const { state, removalProgress, rebuildProgress } = group;
  if (removalProgress != null) return `It is being removed: ${formatPercent(removalProgress)} has moved.`;
  if (rebuildProgress == null) return describeTolerance(group);
  return `${formatPercent(rebuildProgress)} ${state === 'online' ? 'of a disk is copied' : 'is rebuilt'}.`;
}

/** Why no group can be removed now. */
export function removalObstacle({ state, groups }: Pool): string | undefined {
  if (groups.length === 1) return 'It is the pool’s only group. Add another first, or delete the pool.';
  if (state === 'offline') return 'The pool is offline.';
  const leaving = groups.find(({ removalProgress }) => removalProgress != null);
  return leaving && `Group ${leaving.id} is being removed.`;
}

/** Only a pool that its thin virtual disks could overfill has a forecast. */
export function describeForecast({ overcommitted, daysUntilFull, freeBytes }: Pool): string | null {
  if (!overcommitted) return null;
  if (freeBytes === 0) return 'It is full.';
  if (daysUntilFull == null) return 'None: it is not filling, or has not been watched for long enough.';
  return `Full within ${daysUntilFull <= 1 ? 'a day' : count(daysUntilFull, 'day')}, at the pace of the last week.`;
}

/** What the snapshots of the pool's virtual disks take of it, and whose take the most. */
export function describeSnapshots({ snapshotBytes }: Pool, carved: Schemas['VirtualDisk'][]): string | null {
  const holders = carved.filter(({ snapshots }) => snapshots).toSorted((a, b) => b.snapshotBytes - a.snapshotBytes);
  if (snapshotBytes == null || holders.length === 0) return null;
  const shares = holders
    .filter((disk) => disk.snapshotBytes > 0)
    .map((disk) => `${formatBytes(disk.snapshotBytes)} for ${disk.name}`);
  const reservedBytes = carved.reduce((sum, disk) => sum + disk.reservedBytes, 0);
  const reserve =
    reservedBytes > 0 ? ` ${formatBytes(reservedBytes)} more is reserved for thick virtual disks’ writes.` : '';
  return `They hold ${formatBytes(snapshotBytes)}${shares.length > 0 ? `: ${someOf(shares, 4)}` : ''}.${reserve}`;
}

export function describeChecksums({ checksumCoverage, checksumsLackRoom }: Pool): string | null {
  if (checksumCoverage == null) return null;
  if (checksumCoverage === 1) return 'They cover all data, and are verified at every read.';
  const rest = checksumsLackRoom ? 'There is no room for more.' : 'The rest is being added in the background.';
  return `They cover ${formatPercent(checksumCoverage)} of this pool from an earlier release. ${rest}`;
}

/** The groups that a spare cannot serve, if there are any. */
export function describeReach({ groups }: Pool, spare: Disk): string | undefined {
  const ids = groups
    .filter(({ raid, memberBytes }) => isRedundant(raid) && tooSmall(spare, memberBytes))
    .map(({ id }) => id);
  return ids.length > 0 ? `Too small for ${ids.length === 1 ? 'group' : 'groups'} ${ids.join(', ')}.` : undefined;
}

export function tooSmall(disk: Disk, leastBytes: number | null | undefined): string | undefined {
  if (!leastBytes || disk.sizeBytes >= leastBytes) return undefined;
  return `Too small by ${formatBytes(leastBytes - disk.sizeBytes)}.`;
}
