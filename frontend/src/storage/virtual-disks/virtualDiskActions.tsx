import type { Schemas } from '../../api/client';
import { SET_CACHING, SetCachingDialog } from '../../caching/cache/SetCachingDialog';
import { exportActions } from '../../hosts/exportActions';
import type { Export } from '../../hosts/exports';
import type { Action } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { whyLocked, whyNoSnapshot } from '../snapshots/snapshots';
import { TakeDialog } from '../snapshots/TakeDialog';
import { DeleteDialog } from './DeleteDialog';
import { ExclusiveDialog } from './ExclusiveDialog';
import { GrowDialog } from './GrowDialog';
import { LimitsDialog } from './LimitsDialog';
import { MoveDialog } from './MoveDialog';
import { RenameDialog } from './RenameDialog';
import { whyMoving, whyOffline, whyUnsettled } from './state';
import { ThinDialog } from './ThinDialog';

type VirtualDisk = Schemas['VirtualDisk'];

export function cachingAction(disk: VirtualDisk, open: OpenDialog): Action {
  return {
    label: SET_CACHING,
    disabledReason: whyOffline(disk),
    onClick: () => open((close) => <SetCachingDialog disk={disk} onClose={close} />),
  };
}

export function virtualDiskActions(disk: VirtualDisk, exported: Export | undefined, open: OpenDialog): Action[] {
  const unsettled = whyUnsettled(disk);
  const offer = (label: string, Dialog: typeof GrowDialog, disabledReason?: string | false): Action => ({
    label,
    disabledReason,
    onClick: () => open((close) => <Dialog disk={disk} onClose={close} />),
  });
  return [
    cachingAction(disk, open),
    ...exportActions(exported ?? disk, open),
    offer('Take snapshot', TakeDialog, whyNoSnapshot(disk)),
    offer('Grow', GrowDialog, (disk.readOnly && 'A replica grows with its source.') || unsettled),
    disk.pool
      ? offer(disk.thin ? 'Make thick' : 'Make thin', ThinDialog, unsettled)
      : offer('Exclusive use', ExclusiveDialog),
    offer('Limits', LimitsDialog, whyOffline(disk)),
    offer('Rename', RenameDialog, unsettled),
    offer('Move to pool', MoveDialog, disk.rbd ? 'A Ceph image cannot be moved.' : unsettled),
    {
      label: 'Delete',
      danger: true,
      // Deleting is the way out of a move whose other end is gone.
      disabledReason: (disk.move?.progress != null && whyMoving(disk)) || whyLocked([disk]),
      onClick: () => open((close) => <DeleteDialog disk={disk} exported={exported !== undefined} onClose={close} />),
    },
  ];
}
