import type { Schemas } from '../api/client';
import { SET_CACHING, SetCachingDialog } from '../cache/SetCachingDialog';
import { exportActions } from '../exports/exportActions';
import type { Export } from '../exports/exports';
import type { Action } from '../ui/actions';
import type { OpenDialog } from '../ui/Dialog';
import { DeleteDialog } from './DeleteDialog';
import { ExclusiveDialog } from './ExclusiveDialog';
import { GrowDialog } from './GrowDialog';

type VirtualDisk = Schemas['VirtualDisk'];

const offline = (disk: VirtualDisk): string | false => disk.state === 'offline' && 'It is offline.';

export function cachingAction(disk: VirtualDisk, open: OpenDialog): Action {
  return {
    label: SET_CACHING,
    disabledReason: offline(disk),
    onClick: () => open((close) => <SetCachingDialog disk={disk} onClose={close} />),
  };
}

export function virtualDiskActions(disk: VirtualDisk, exported: Export | undefined, open: OpenDialog): Action[] {
  const exclusiveUse = {
    label: 'Exclusive use',
    onClick: () => open((close) => <ExclusiveDialog disk={disk} onClose={close} />),
  };
  return [
    cachingAction(disk, open),
    ...exportActions(exported ?? disk, open),
    {
      label: 'Grow',
      disabledReason: offline(disk),
      onClick: () => open((close) => <GrowDialog disk={disk} onClose={close} />),
    },
    ...(disk.pool ? [] : [exclusiveUse]),
    {
      label: 'Delete',
      danger: true,
      onClick: () => open((close) => <DeleteDialog disk={disk} exported={exported !== undefined} onClose={close} />),
    },
  ];
}
