import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client';
import { LIVE_REFRESH_MS } from '../../monitoring/charts/activity';

export type Cache = Schemas['Cache'];
export type CacheRequest = Schemas['CacheRequest'];
export type Preview = Schemas['CachePreview'];

const TYPING_PAUSE_MS = 120;

/** Asks first whether there is a cache, since browsers log every 404 as an error. */
async function fetchCache(name: string): Promise<Cache | null> {
  const options = { params: { path: { name } } };
  const disk = await unwrap(api.GET('/virtual-disks/{name}', options));
  return disk.cache ? unwrap(api.GET('/virtual-disks/{name}/ssd-cache', options)) : null;
}

export function useCache(name: string): UseQueryResult<Cache | null> {
  return useQuery({ queryKey: ['cache', name], queryFn: () => fetchCache(name), refetchInterval: LIVE_REFRESH_MS });
}

/** Read afresh for each form, and then left alone while the form is open. */
export function useCacheToEdit(name: string): UseQueryResult<Cache | null> {
  return useQuery({
    queryKey: ['cache-to-edit', name],
    queryFn: () => fetchCache(name),
    enabled: (query) => query.state.data === undefined,
    gcTime: 0,
  });
}

export function useIoTypes(): UseQueryResult<Schemas['IoType'][]> {
  return useQuery({ queryKey: ['io-types'], queryFn: () => unwrap(api.GET('/io-types')), refetchInterval: false });
}

export function fetchPreview(name: string, body: CacheRequest): Promise<Preview> {
  return unwrap(api.POST('/virtual-disks/{name}/ssd-cache/preview', { params: { path: { name } }, body }));
}

interface LivePreview {
  preview?: Preview;
  /** False while `preview` still answers an earlier request. */
  current: boolean;
  error: Error | null;
}

/** Once the request is `sent`, a preview would judge it against its own job, so the last one stays. */
export function usePreview(name: string, request: CacheRequest, sent: boolean): LivePreview {
  const json = JSON.stringify(request);
  const [settled] = useDebouncedValue(json, TYPING_PAUSE_MS);
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ['cache-preview', name, settled],
    queryFn: () => fetchPreview(name, JSON.parse(settled) as CacheRequest),
    enabled: !sent,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return { preview: data, current: settled === json && !isPlaceholderData, error };
}
