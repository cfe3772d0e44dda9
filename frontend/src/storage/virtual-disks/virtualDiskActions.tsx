import type { Schemas } from '../../api/client';
import { SET_CACHING, SetCachingDialog } from '../../caching/cache/SetCachingDialog';
import { exportActions } from '../../hosts/exportActions';
import type { Export } from '../../hosts/exports';
import type { Action } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { DeleteDialog } from './DeleteDialog';
import { ExclusiveDialog } from './ExclusiveDialog';
import { GrowDialog } from './GrowDialog';
import { MoveDialog } from './MoveDialog';
import { RenameDialog } from './RenameDialog';
import { ThinDialog } from './ThinDialog';

type VirtualDisk = Schemas['VirtualDisk'];

const offline = (disk: VirtualDisk): string | false => disk.state === 'offline' && 'It is offline.';

function moving({ move }: VirtualDisk): string | false {
  return !!move && (move.progress == null ? 'Its move was cut short.' : `It is moving to ${move.pool}.`);
}

export function cachingAction(disk: VirtualDisk, open: OpenDialog): Action {
  return {
    label: SET_CACHING,
    disabledReason: offline(disk),
    onClick: () => open((close) => <SetCachingDialog disk={disk} onClose={close} />),
  };
}

export function virtualDiskActions(disk: VirtualDisk, exported: Export | undefined, open: OpenDialog): Action[] {
  const unsettled = moving(disk) || offline(disk);
  const offer = (label: string, Dialog: typeof GrowDialog, disabledReason?: string | false): Action => ({
    label,
    disabledReason,
    onClick: () => open((close) => <Dialog disk={disk} onClose={close} />),
  });
  return [
    cachingAction(disk, open),
    ...exportActions(exported ?? disk, open),
    offer('Grow', GrowDialog, unsettled),
    disk.pool
      ? offer(disk.thin ? 'Make thick' : 'Make thin', ThinDialog, unsettled)
      : offer('Exclusive use', ExclusiveDialog),
    offer('Rename', RenameDialog, unsettled),
    offer('Move to pool', MoveDialog, disk.rbd ? 'A Ceph image cannot be moved.' : unsettled),
    {
      label: 'Delete',
      danger: true,
      // Deleting is the way out of a move whose other end is gone.
      disabledReason: disk.move?.progress != null && moving(disk),
      onClick: () => open((close) => <DeleteDialog disk={disk} exported={exported !== undefined} onClose={close} />),
    },
  ];
}
