import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client';
import { followJob } from '../../appliance/jobs/jobs';
import { notifyDone } from '../../ui/notify';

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
  const exports = body.pool
    ? 'Any exports that it held are back. Those with CHAP stay closed until you enter their secrets.'
    : 'Its export is not on the disk, so make it again.';
  notifyDone(`${name} is imported. ${exports}`);
}
