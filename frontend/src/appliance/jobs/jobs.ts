import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client';
import { JobFailure } from '../../api/problem';
import { refreshAll } from '../../api/queryClient';
import { humanize } from '../../ui/format/text';
import { notifyDone, notifyFailure } from '../../ui/notify';

export type Job = Schemas['Job'];

const KINDS: Record<string, string> = {
  'set-cache': 'Set SSD caching',
  'remove-cache': 'Remove SSD cache',
  'write-back': 'Write back now',
  move: 'Move to pool',
  warm: 'Warm now',
  pin: 'Load pinned ranges',
  'accept-loss': 'Accept the loss',
  'read-smart': 'Read SMART',
  rollback: 'Roll back',
  replication: 'Replicate',
  promotion: 'Promote',
  demotion: 'Demote',
  'rejoin-ssds': 'Take SSDs back',
};

export function jobTitle(job: Job): string {
  return KINDS[job.kind] ?? humanize(job.kind);
}

/** Whether it copies data from the hard disks to a cache. */
export function isLoading(job: Job): boolean {
  return job.kind === 'warm' || job.kind === 'pin';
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

export function useActiveJobs(): Job[] {
  return useJobs(100).data?.filter(isActive) ?? [];
}

export function useJobsOn(subject: string): Job[] {
  return useActiveJobs().filter((job) => job.subject === subject);
}

class JobCancelled extends Error {}

/** Resolves when the job has succeeded, and throws its problem when it has not. */
export async function followJob(started: Job, onProgress?: (job: Job) => void): Promise<Job> {
  let job = started;
  for (let pauseMs = 100; isActive(job); pauseMs = Math.min(2 * pauseMs, 1000)) {
    onProgress?.(job);
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    job = await unwrap(api.GET('/jobs/{id}', { params: { path: { id: job.id } } }));
  }
  if (job.state === 'succeeded') return job;
  const title = `${jobTitle(job)}: ${job.subject}`;
  throw job.error ? new JobFailure(job.error, title) : new JobCancelled(`${title}. The job was cancelled.`);
}

/** For a job that nobody waits for: says how it ended, on whichever page is open by then. */
export function announceOutcome(ending: Promise<Job>, done: string): void {
  void ending
    .then(
      () => notifyDone(done),
      (error: unknown) => (error instanceof JobCancelled ? notifyDone(error.message) : notifyFailure(error)),
    )
    .then(refreshAll);
}

/** A drain can take hours. After this long, a dialog leaves it to the background. */
const PATIENCE_MS = 3000;

/** Waits for a job that is usually quick. If it is not, this resolves anyway, and says `where` to follow it. */
export async function awaitBriefly(
  ending: Promise<Job>,
  done: string,
  where: string,
  cancellable = true,
): Promise<void> {
  const patience = new Promise<null>((resolve) => setTimeout(resolve, PATIENCE_MS, null));
  if (await Promise.race([ending, patience])) return notifyDone(done);
  notifyDone(`This goes on in the background. Follow ${cancellable ? 'or cancel ' : ''}it ${where}.`);
  announceOutcome(ending, done);
}
