const NEARLY = 0.9;

export type Warmth = 'Cold' | 'Warming up' | 'Partly warm' | 'Warm';

/**
 * A cache is warm once filling it further would bring little: nearly all reads hit, or it holds nearly all that it can.
 * `roomBytes` is the smaller of the cache and its virtual disk, and `hitRatio` is null without reads.
 */
export function warmth(cachedBytes: number, roomBytes: number, hitRatio: number | null): Warmth {
  if (cachedBytes === 0) return 'Cold';
  if (cachedBytes >= NEARLY * roomBytes || (hitRatio ?? 0) >= NEARLY) return 'Warm';
  return hitRatio === null ? 'Partly warm' : 'Warming up';
}
