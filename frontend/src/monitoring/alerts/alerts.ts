import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client';
import { poolPath } from '../../storage/pools/pools';
import { SHARED_CACHES_PATH } from '../../caching/shared-caches/sharedCaches';
import { virtualDiskPath } from '../../storage/virtual-disks/VirtualDiskLink';
import { diskPath } from '../health/health';

export type Alert = Schemas['Alert'];

/** The most that one reply holds. */
const LIMIT = 1000;

/** Critical ones come first. */
export function useActiveAlerts(): UseQueryResult<Alert[]> {
  return useQuery({
    queryKey: ['alerts'],
    queryFn: () => unwrap(api.GET('/alerts', { params: { query: { limit: LIMIT } } })),
    select: (alerts) => [...alerts.filter(isCritical), ...alerts.filter((alert) => !isCritical(alert))],
  });
}

export function useClearedAlerts(): UseQueryResult<Alert[]> {
  return useQuery({
    queryKey: ['alerts', 'history'],
    queryFn: () => unwrap(api.GET('/alerts', { params: { query: { history: true, limit: LIMIT } } })),
    select: (alerts) => alerts.filter((alert) => alert.clearedAt),
  });
}

export function isCritical(alert: Alert): boolean {
  return alert.severity === 'critical';
}

/** What to call an alert's subject, and the page where it is mended. */
export function describeSubject({ kind, subject: { type, id, name } }: Alert): { title: string; to: string } {
  switch (type) {
    case 'disk':
      return { title: `Disk ${name}`, to: kind === 'disk-checksum-errors' && id ? diskPath(id) : '/disks' };
    case 'pool':
      return { title: `Pool ${name}`, to: poolPath(name) };
    case 'virtual-disk':
      return { title: `Virtual disk ${name}`, to: virtualDiskPath(name) };
    case 'cache':
      return { title: `Cache of ${name}`, to: virtualDiskPath(name) };
    case 'shared-cache':
      return { title: `Shared cache ${name}`, to: SHARED_CACHES_PATH };
    case 'alert-channel':
      return { title: `Alert channel ${name}`, to: '/alerts' };
    case 'license':
      return { title: 'Licence', to: '/license' };
    case 'certificate':
      return { title: name, to: '/system' };
    case 'appliance':
      return { title: name, to: /^\d+ virtual disks$/.test(name) ? '/virtual-disks' : '/system' };
  }
}
