import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useSearchParams } from 'react-router';
import { api, type Schemas, unwrap } from '../../api/client';

export type History = Schemas['History'];
export type Point = Schemas['HistoryPoint'];

export const SPANS = ['live', 'hour', 'day', 'week'] as const;
export type Span = (typeof SPANS)[number];

export const LIVE_REFRESH_MS = 2000;
const REFRESH_MS: Record<Span, number> = { live: LIVE_REFRESH_MS, hour: 10_000, day: 60_000, week: 60_000 };

/** The span of a page's charts, which is kept in its address. */
export function useSpan(): [Span, (span: string) => void] {
  const [params, setParams] = useSearchParams();
  return [
    SPANS.find((known) => known === params.get('span')) ?? 'live',
    (span) => setParams({ span }, { replace: true, preventScrollReset: true }),
  ];
}

/** Of one virtual disk, or of all together if `name` is undefined. */
export function useHistory(name: string | undefined, span: Span): UseQueryResult<History> {
  return useQuery({
    queryKey: ['history', name, span],
    queryFn: () =>
      name === undefined
        ? unwrap(api.GET('/history', { params: { query: { span } } }))
        : unwrap(api.GET('/virtual-disks/{name}/history', { params: { path: { name }, query: { span } } })),
    refetchInterval: REFRESH_MS[span],
    placeholderData: keepPreviousData,
  });
}

/** The last seconds of one virtual disk, or of all together. Undefined if nothing was measured in them. */
export function useLatest(name: string | undefined): Point | undefined {
  const history = useHistory(name, 'live').data;
  const last = history?.points.at(-1);
  if (!history || !last) return undefined;
  const ageSeconds = (Date.parse(history.to) - Date.parse(last.time)) / 1000;
  return ageSeconds <= 5 * history.stepSeconds ? last : undefined;
}

/** The last seconds of each open virtual disk, by its name, in one request. */
export function useActivity(): ReadonlyMap<string, Point> {
  const { data } = useQuery({
    queryKey: ['activity'],
    queryFn: () => unwrap(api.GET('/activity')),
    refetchInterval: LIVE_REFRESH_MS,
  });
  return new Map(data?.map(({ virtualDisk, point }) => [virtualDisk, point]));
}
