import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../api/client';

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
  hitRatios: Partial<Record<string, number>>;
}

export function bySize(predictions: Prediction[]): SizeRow[] {
  const sizes = [...new Set(predictions.map(({ cacheBytes }) => cacheBytes))].toSorted((a, b) => a - b);
  return sizes.map((cacheBytes) => ({
    cacheBytes,
    hitRatios: Object.fromEntries(
      predictions.filter((it) => it.cacheBytes === cacheBytes).map((it) => [it.ioType, it.hitRatio]),
    ),
  }));
}

export function typesOf(predictions: Prediction[]): string[] {
  return [...new Set(predictions.map(({ ioType }) => ioType))];
}
