import type { ReactNode } from 'react';
import { Notice } from '../../ui/Notice';
import type { Snapshot } from './snapshots';

/** For a dialog that is about to use a snapshot's data. */
export function SnapshotCaveat({ snapshot }: { snapshot: Snapshot }): ReactNode {
  return (
    snapshot.hasLoss && (
      <Notice tone="warning" title="This snapshot is damaged">
        Dirty data was lost before it reached the snapshot, which may hold older data in places. Prefer another one, or
        check the file system before using it.
      </Notice>
    )
  );
}
