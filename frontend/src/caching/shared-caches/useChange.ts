import { useState } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { awaitBriefly, followJob, type Job } from '../../appliance/jobs/jobs';
import type { SharedCache } from './sharedCaches';

interface Change {
  job: Job | null;
  /** `done` is what to tell once it has succeeded. */
  change: (body: Schemas['SharedCacheChange'], done: string) => Promise<void>;
}

/** Changes a shared cache, and follows the job. */
export function useChange(cache: SharedCache): Change {
  const [job, setJob] = useState<Job | null>(null);

  async function change(body: Schemas['SharedCacheChange'], done: string): Promise<void> {
    const params = { path: { name: cache.name }, header: unchanged(cache) };
    const started = await unwrap(api.PATCH('/shared-caches/{name}', { params, body }));
    const ending = followJob(started, setJob).finally(() => setJob(null));
    await awaitBriefly(ending, done, 'under Shared Caches');
  }

  return { job, change };
}
