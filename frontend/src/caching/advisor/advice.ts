import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client';
import { formatPercent } from '../../monitoring/charts/figures';

export type Advice = Schemas['Advice'];
export type Prediction = Advice['predictions'][number];

/** It takes the appliance seconds of a core, so only `refetch` asks for it: no poll does, and no refresh. */
export function useAdvice({ id, name }: Schemas['VirtualDisk']): UseQueryResult<Advice> {
  return useQuery({
    queryKey: ['advice', id],
    queryFn: () => unwrap(api.GET('/virtual-disks/{name}/advice', { params: { path: { name } } })),
    enabled: false,
  });
}

export interface SizeRow {
  cacheBytes: number;
  /** By I/O type. One that was not tried at this size is absent. */
  byType: Partial<Record<string, Prediction>>;
}

export function bySize(predictions: Prediction[]): SizeRow[] {
  const sizes = [...new Set(predictions.map(({ cacheBytes }) => cacheBytes))].toSorted((a, b) => a - b);
  return sizes.map((cacheBytes) => ({
    cacheBytes,
    byType: Object.fromEntries(predictions.filter((it) => it.cacheBytes === cacheBytes).map((it) => [it.ioType, it])),
  }));
}

export function typesOf(predictions: Prediction[]): string[] {
  return [...new Set(predictions.map(({ ioType }) => ioType))];
}

/** The range that the sample allows. */
export function hitsText({ lowestHitRatio, highestHitRatio }: Prediction): string {
  const [lowest, highest] = [formatPercent(lowestHitRatio), formatPercent(highestHitRatio)];
  return lowest === highest ? lowest : `${lowest} to ${highest}`;
}
