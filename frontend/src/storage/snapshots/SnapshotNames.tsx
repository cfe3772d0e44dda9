import type { ReactNode } from 'react';
import { someOf } from '../../ui/format/text';
import { useSnapshots } from './snapshots';

/** The newest of a virtual disk's snapshots by name, to end a sentence that has counted them. */
export function SnapshotNames({ name }: { name: string }): ReactNode {
  const names = useSnapshots(name).data?.map((snapshot) => snapshot.name) ?? [];
  return names.length > 0 ? `: ${someOf(names.toReversed(), 4)}.` : '.';
}
