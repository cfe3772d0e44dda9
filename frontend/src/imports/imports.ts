import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../api/client';
import { followJob } from '../jobs/jobs';
import { notifyDone } from '../ui/notify';

export type Imports = Schemas['Imports'];
export type FoundPool = Imports['pools'][number];
export type FoundAdopted = Imports['adopted'][number];
export type FoundCache = NonNullable<FoundAdopted['cache']>;

/** Reads the disks, so it is never polled. */
export function useImports(): UseQueryResult<Imports> {
  return useQuery({
    queryKey: ['imports'],
    queryFn: () => unwrap(api.GET('/imports')),
    refetchInterval: false,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
    gcTime: 0,
  });
}

export async function runImport(name: string, body: Schemas['ImportRequest']): Promise<void> {
  await followJob(await unwrap(api.POST('/imports', { body })));
  notifyDone(`${name} is imported. Exports are not on the disks, so make them again.`);
}
