import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../api/client';
import type { absent, unchanged } from '../api/conditions';

export type Export = Schemas['Export'];

export const PROTOCOL_NAMES = { iscsi: 'iSCSI', nbd: 'NBD' } as const;

export function useExports(): UseQueryResult<Export[]> {
  return useQuery({ queryKey: ['exports'], queryFn: () => unwrap(api.GET('/exports')) });
}

/** Its own, or none. A search gives no 404, and spares the whole list. */
export function useExportOf(name: string): UseQueryResult<Export[]> {
  return useQuery({
    queryKey: ['exports', name],
    queryFn: () => unwrap(api.GET('/exports', { params: { query: { search: name.slice(0, 63) } } })),
    select: (found) => found.filter(({ virtualDisk }) => virtualDisk === name),
  });
}

export function useConnections(name: string): UseQueryResult<Schemas['HostConnection'][]> {
  return useQuery({ queryKey: ['connections', name], queryFn: () => fetchConnections(name) });
}

export function fetchConnections(name: string): Promise<Schemas['HostConnection'][]> {
  return unwrap(api.GET('/virtual-disks/{name}/connections', { params: { path: { name } } }));
}

export function saveExport(
  name: string,
  body: Schemas['ExportRequest'],
  header: ReturnType<typeof absent | typeof unchanged>,
): Promise<Export> {
  return unwrap(api.PUT('/virtual-disks/{name}/export', { params: { path: { name }, header }, body }));
}

/** The one that works. */
export function nbdUrlOf({ requireTls, nbdUrl, nbdsUrl }: Export): string | null {
  return (requireTls ? nbdsUrl : nbdUrl) ?? null;
}

export function allowText({ allow }: Export): string {
  return allow.join(', ') || 'Nobody';
}

export function accessText({ readOnly }: { readOnly: boolean }): string {
  return readOnly ? 'Read-only' : 'Read and write';
}
