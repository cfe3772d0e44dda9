import type { Schemas } from '../../api/client';
import { formatBytes, parseSize, sizeText } from '../../ui/format/size';

const SECTOR_BYTES = 512;
const MIB = 2 ** 20;

/** A typed size as a virtual disk can have it: "100 MB" is no whole number of sectors, and is rounded up. */
export function wholeSectors(text: string): number {
  return Math.ceil((parseSize(text).bytes ?? 0) / SECTOR_BYTES) * SECTOR_BYTES;
}

/** Why a virtual disk that has `presentBytes` cannot have this size in `pool`. A thin one is bound by no pool. */
export function sizeError(text: string, pool: Schemas['Pool'] | undefined, presentBytes = 0): string | undefined {
  const { error } = parseSize(text);
  if (error) return error;
  if (wholeSectors(text) <= presentBytes) return `Enter more than its ${formatBytes(presentBytes)}.`;
  // A virtual disk takes whole MiB of its pool.
  const roomBytes = Math.ceil(presentBytes / MIB) * MIB + (pool?.freeBytes ?? Infinity);
  return wholeSectors(text) > roomBytes ? `The pool has room for at most ${sizeText(roomBytes)}.` : undefined;
}
