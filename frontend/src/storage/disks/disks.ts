import type { Schemas } from '../../api/client';
import { formatPercent } from '../../monitoring/charts/figures';

export type Disk = Schemas['Disk'];
export type Media = Disk['media'];

export const MEDIA_LABELS: Record<Media, string> = { hdd: 'HDD', ssd: 'SSD' };
export const MEDIA_OPTIONS = Object.entries(MEDIA_LABELS).map(([value, label]) => ({ value, label }));

export function describeUse({ role, name }: Schemas['DiskUse']): string {
  return {
    pool: `Pool ${name}`,
    spare: `Spare of ${name}`,
    'global-spare': 'Spare for any pool',
    cache: `Cache of ${name}`,
    'shared-cache': `Shared cache ${name}`,
    adopted: `Adopted as ${name}`,
    qualification: 'Being qualified',
  }[role];
}

export function holdsData(disk: Disk): boolean {
  return disk.content.kind !== 'blank' && disk.content.kind !== 'free';
}

/** It is labelled as part of a pool or cache that this appliance does not have. */
export function mayBeImported(disk: Disk): boolean {
  return !disk.usedBy && disk.content.importable;
}

export function describeContent(disk: Disk): string {
  const { kind, description } = disk.content;
  // The service describes foreign data in a phrase, and a label that it cannot read in a sentence.
  return holdsData(disk) && kind !== 'unknown-format' ? `Holds ${description}` : description;
}

/** What becomes of hosts' data on an SSD that has left a cache, while it still has some. */
export function describeClearing({ clearing }: Disk): string | undefined {
  if (!clearing) return undefined;
  return clearing.error
    ? `It still holds hosts’ data, and could not be cleared: ${clearing.error}`
    : `Being cleared (${formatPercent(clearing.progress)})`;
}

export function isAvailable(disk: Disk): boolean {
  return !disk.usedBy && disk.state === 'online';
}

export function isGlobalSpare(disk: Disk): boolean {
  return disk.usedBy?.role === 'global-spare';
}

/** In the order of `ids`. */
export function disksWithIds(disks: Disk[] | undefined, ids: string[]): Disk[] {
  return ids.flatMap((id) => disks?.find((disk) => disk.id === id) ?? []);
}
