import type { Schemas } from '../../api/client';
import type { Disk } from '../../storage/disks/disks';
import { formatBytes } from '../../ui/format/size';

export type SharedCache = Schemas['SharedCache'];

export const SHARED_CACHES_PATH = '/shared-caches';

/** A name that no shared cache has yet, so that making one needs no typing. */
export function freeName(existing: SharedCache[]): string {
  for (let number = 1; ; number++) {
    const name = number === 1 ? 'shared' : `shared-${number}`;
    if (!existing.some((cache) => cache.name === name)) return name;
  }
}

export function notAnSsd(disk: Disk): string | undefined {
  return disk.media === 'ssd' ? undefined : 'Not an SSD. If it is one, change its media under Disks.';
}

export function describeBounds(bounds: { minShareBytes?: number | null; maxShareBytes?: number | null }): string {
  const { minShareBytes: min, maxShareBytes: max } = bounds;
  if (min && max) return `${formatBytes(min)} to ${formatBytes(max)}`;
  if (min) return `At least ${formatBytes(min)}`;
  return max ? `At most ${formatBytes(max)}` : 'None';
}
