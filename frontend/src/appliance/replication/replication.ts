import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { formatDuration } from '../../ui/format/time';
import { announceOutcome, followJob } from '../jobs/jobs';

export type Replication = Schemas['Replication'];
export type Replica = Schemas['Replica'];

export function useReplications(): UseQueryResult<Replication[]> {
  return useQuery({
    queryKey: ['replications'],
    queryFn: () => unwrap(api.GET('/replications')),
    refetchInterval: (query) => (query.state.data?.some(({ state }) => state === 'running') ? 2000 : 5000),
  });
}

/** Null if there is none, and undefined until that is known. It comes from the list, since browsers log every 404. */
export function useReplication(name: string): Replication | null | undefined {
  const { data } = useReplications();
  return data && (data.find(({ virtualDisk }) => virtualDisk === name) ?? null);
}

export function useReplicas(): UseQueryResult<Replica[]> {
  return useQuery({ queryKey: ['replicas'], queryFn: () => unwrap(api.GET('/replicas')) });
}

/** Resolves once the run has started. */
export async function startRun(replication: Replication, full = false): Promise<void> {
  const { virtualDisk: name, peer } = replication;
  const params = { path: { name }, header: unchanged(replication) };
  const job = await unwrap(api.POST('/virtual-disks/{name}/replication/runs', { params, body: { full } }));
  announceOutcome(followJob(job), `${name} is replicated to ${peer}.`);
}

export function shownState({ state }: Replication): string {
  return { new: 'not-sent-yet', running: 'running', idle: 'replicated', failed: 'failed' }[state];
}

export function describeLag({ snapshot, lagSeconds }: Replication | Replica): string {
  return snapshot && lagSeconds != null ? formatDuration(lagSeconds) : 'No whole copy yet';
}

export function describeSource({ sourceName, sourceAddress }: Replica): string {
  return sourceName ? `${sourceName} at ${sourceAddress}` : 'None yet';
}
