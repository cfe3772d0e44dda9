import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import type { Job } from '../../appliance/jobs/jobs';

export type Pins = Schemas['Pins'];
export type Range = Pins['ranges'][number];

export const MAX_PINS = 64;

function fetchPins(name: string): Promise<Pins> {
  return unwrap(api.GET('/virtual-disks/{name}/ssd-cache/pins', { params: { path: { name } } }));
}

/** Null without a working cache. It asks about that first, since browsers log every refusal as an error. */
export function usePins(name: string): UseQueryResult<Pins | null> {
  return useQuery({
    queryKey: ['pins', name],
    queryFn: async () => {
      const disk = await unwrap(api.GET('/virtual-disks/{name}', { params: { path: { name } } }));
      return disk.cache && disk.cache.state !== 'offline' && disk.state !== 'offline' ? fetchPins(name) : null;
    },
  });
}

/** Replaces the list that was shown as `pins`. */
export function setPins(name: string, pins: Pins, ranges: Range[], bytesPerSecond?: number): Promise<Job> {
  const params = { path: { name }, header: unchanged(pins) };
  return unwrap(api.PUT('/virtual-disks/{name}/ssd-cache/pins', { params, body: { ranges, bytesPerSecond } }));
}
