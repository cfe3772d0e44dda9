import { parseSize } from '../format/size';

const SECTOR_BYTES = 512;

/** A typed size as a virtual disk can have it: "100 MB" is no whole number of sectors, and is rounded up. */
export function wholeSectors(text: string): number {
  return Math.ceil((parseSize(text).bytes ?? 0) / SECTOR_BYTES) * SECTOR_BYTES;
}
