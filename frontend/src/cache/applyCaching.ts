import { api, unwrap } from '../api/client';
import type { Unchanged } from '../api/conditions';
import { followJob, type Job } from '../jobs/jobs';
import { type CacheValues, NEW_SHARED, requestOf } from './cacheForm';
import { type Cache, fetchCache } from './queries';

type OnProgress = (job: Job) => void;

/** Whether a new shared cache is to get SSDs that the virtual disk must first give up. */
export function sharesItsOwnSsds(cache: Cache | null, { enabled, sharedCache, disks }: CacheValues): boolean {
  return enabled && sharedCache === NEW_SHARED && disks.some((id) => cache?.disks.includes(id));
}

export function startChange(name: string, values: CacheValues, header: Unchanged): Promise<Job> {
  const params = { path: { name }, header };
  return values.enabled
    ? unwrap(api.PUT('/virtual-disks/{name}/ssd-cache', { params, body: requestOf(values) }))
    : unwrap(api.DELETE('/virtual-disks/{name}/ssd-cache', { params }));
}

/** Makes the shared cache that `values` ask for, and gives the values that join it. */
export async function makeShared(
  name: string,
  values: CacheValues,
  start: (values: CacheValues) => Promise<Job>,
  onProgress: OnProgress,
): Promise<CacheValues> {
  // Read afresh, since an earlier attempt may have come this far.
  if (sharesItsOwnSsds(await fetchCache(name), values)) {
    await followJob(await start({ ...values, enabled: false }), onProgress);
  }
  const { disks, mirror, wipe } = values;
  const body = { name: values.name.trim(), disks, mirror, wipe, sizeBytes: requestOf(values).sizeBytes };
  const made = await unwrap(api.POST('/shared-caches', { body }));
  return { ...values, sharedCache: made.name, disks: [], wipe: false };
}
