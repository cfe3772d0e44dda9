import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../api/client';

export type Export = Schemas['Export'];

/** What an export's form edits. */
export interface ExportValues {
  allow: string;
  readOnly: boolean;
}

export function useExports(): UseQueryResult<Export[]> {
  return useQuery({ queryKey: ['exports'], queryFn: () => unwrap(api.GET('/exports')) });
}

export function useConnections(name: string): UseQueryResult<Schemas['HostConnection'][]> {
  return useQuery({ queryKey: ['connections', name], queryFn: () => fetchConnections(name) });
}

export function fetchConnections(name: string): Promise<Schemas['HostConnection'][]> {
  return unwrap(api.GET('/virtual-disks/{name}/connections', { params: { path: { name } } }));
}

export function exportValues(existing?: Export): ExportValues {
  return { allow: existing?.allow.join('\n') ?? '127.0.0.1', readOnly: existing?.readOnly ?? false };
}

export function saveExport(name: string, { allow, readOnly }: ExportValues): Promise<Export> {
  const networks = allow.split(/[\s,;]+/).filter((network) => network !== '');
  return unwrap(
    api.PUT('/virtual-disks/{name}/export', {
      params: { path: { name } },
      body: { protocols: ['nbd'], allow: networks, readOnly },
    }),
  );
}

export function allowText({ allow }: Export): string {
  return allow.join(', ') || 'Nobody';
}

export function accessText({ readOnly }: { readOnly: boolean }): string {
  return readOnly ? 'Read-only' : 'Read and write';
}
