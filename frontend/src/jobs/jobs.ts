import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../api/client';
import { ApiError } from '../api/problem';
import { humanize } from '../format/text';

export type Job = Schemas['Job'];

const KINDS: Record<string, string> = { 'set-cache': 'Set SSD caching', 'remove-cache': 'Remove SSD cache' };

export function jobTitle(job: Job): string {
  return KINDS[job.kind] ?? humanize(job.kind);
}

export function isActive(job: Job): boolean {
  return job.state === 'queued' || job.state === 'running';
}

/** The newest jobs, refreshed faster while any is at work. */
export function useJobs(limit: number): UseQueryResult<Job[]> {
  return useQuery({
    queryKey: ['jobs', limit],
    queryFn: () => unwrap(api.GET('/jobs', { params: { query: { limit } } })),
    refetchInterval: (query) => (query.state.data?.some(isActive) ? 1000 : 5000),
  });
}

/** Resolves when the job has succeeded, and throws its problem when it has not. */
export async function followJob(started: Job, onProgress?: (job: Job) => void): Promise<Job> {
  let job = started;
  for (let pauseMs = 100; isActive(job); pauseMs = Math.min(2 * pauseMs, 1000)) {
    onProgress?.(job);
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    job = await unwrap(api.GET('/jobs/{id}', { params: { path: { id: job.id } } }));
  }
  if (job.state === 'succeeded') return job;
  throw job.error ? new ApiError(job.error) : new Error('The job was cancelled.');
}
