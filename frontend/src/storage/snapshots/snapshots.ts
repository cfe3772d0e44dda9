import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { formatDateTime } from '../../ui/format/time';
import { whyUnsettled } from '../virtual-disks/state';

export type Snapshot = Schemas['Snapshot'];
export type Schedule = Schemas['SnapshotSchedule'];
type VirtualDisk = Schemas['VirtualDisk'];

export const KIND_NAMES: Record<Snapshot['kind'], string> = {
  manual: 'Taken by hand',
  schedule: 'Scheduled',
  replication: 'For replication',
  rollback: 'Kept by a rollback',
};

/** From the oldest. Only for a virtual disk that has some. */
export function useSnapshots(name: string): UseQueryResult<Snapshot[]> {
  return useQuery({
    queryKey: ['snapshots', name],
    queryFn: () => unwrap(api.GET('/virtual-disks/{name}/snapshots', { params: { path: { name } } })),
  });
}

/** Asks first whether there is a schedule, since browsers log every 404 as an error. */
async function fetchSchedule(name: string): Promise<Schedule | null> {
  const options = { params: { path: { name } } };
  const disk = await unwrap(api.GET('/virtual-disks/{name}', options));
  return disk.hasSnapshotSchedule ? unwrap(api.GET('/virtual-disks/{name}/snapshot-schedule', options)) : null;
}

/** Null if there is none, and undefined until it is read. */
export function useSchedule({ name, hasSnapshotSchedule }: VirtualDisk): Schedule | null | undefined {
  const { data } = useQuery({
    queryKey: ['snapshot-schedule', name],
    queryFn: () => fetchSchedule(name),
    enabled: hasSnapshotSchedule,
    gcTime: 0,
  });
  return hasSnapshotSchedule ? (data ?? undefined) : null;
}

/** The parameters of a change to a snapshot as it was shown. */
export function paramsOf(snapshot: Snapshot): {
  path: { name: string; snapshot: string };
  header: ReturnType<typeof unchanged>;
} {
  return { path: { name: snapshot.virtualDisk, snapshot: snapshot.name }, header: unchanged(snapshot) };
}

export function whyUnsupported({ pool, rbd }: VirtualDisk): string | false {
  return !pool && (rbd ? 'A Ceph image has no snapshots here.' : 'An adopted disk has no snapshots.');
}

export const REPLICA = 'It is a replica. Promote it first.';

/** Why no snapshot can be taken now. */
export function whyNoSnapshot(disk: VirtualDisk): string | false {
  return whyUnsupported(disk) || (disk.readOnly && REPLICA) || whyUnsettled(disk);
}

/** Why these virtual disks cannot all be deleted for now. */
export function whyLocked(disks: VirtualDisk[]): string | false {
  const endMs = Math.max(0, ...disks.map(({ lockedUntil }) => (lockedUntil ? Date.parse(lockedUntil) : 0)));
  return endMs > 0 && `A snapshot is locked until ${formatDateTime(endMs)}.`;
}
