import type { CacheRequest, Preview } from './queries';

const MIB = 2 ** 20;

/**
 * The largest size, in whole MiB, that the SSDs, the system's limit and the memory allow. The preview names the first
 * two; the third is found by bisection, as only the engine knows what an index takes.
 */
export async function mostAllowedBytes(
  request: CacheRequest,
  judge: (request: CacheRequest) => Promise<Preview>,
): Promise<number> {
  const { largestSizeBytes } = await judge({ ...request, sizeBytes: undefined });
  if (!largestSizeBytes) throw new Error('These SSDs cannot hold a cache.');

  const fits = async (sizeBytes: number): Promise<boolean> =>
    !(await judge({ ...request, sizeBytes })).refusals.some((refusal) => refusal.code === 'not-enough-memory');
  if (await fits(largestSizeBytes)) return largestSizeBytes;

  let [fitsMib, exceedsMib] = [0, Math.ceil(largestSizeBytes / MIB)];
  while (exceedsMib - fitsMib > Math.max(1, fitsMib / 1000)) {
    const middleMib = Math.floor((fitsMib + exceedsMib) / 2);
    if (await fits(middleMib * MIB)) fitsMib = middleMib;
    else exceedsMib = middleMib;
  }
  if (fitsMib === 0) throw new Error('No memory is left for another cache. Shrink or remove one first.');
  return fitsMib * MIB;
}
