import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { whyNoSnapshot } from '../../storage/snapshots/snapshots';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { useAction } from '../../ui/useAction';
import { type Replication, startRun, useReplication } from './replication';
import { ReplicationDialog } from './ReplicationDialog';

/** Sets replication up, and from then on starts a run. */
export function ReplicateButton({ disk, open }: { disk: Schemas['VirtualDisk']; open: OpenDialog }): ReactNode {
  const replication = useReplication(disk.name);
  const run = useAction({ mutationFn: (shown: Replication) => startRun(shown) });
  const setUp = (): void => open((close) => <ReplicationDialog disk={disk} onClose={close} />);
  return (
    <ActionButton
      variant="default"
      size="xs"
      loading={replication === undefined || run.isPending}
      disabledReason={whyNoSnapshot(disk) || (replication?.state === 'running' && 'A run is under way.')}
      onClick={replication ? () => run.mutate(replication) : setUp}
    >
      {replication ? 'Replicate now' : 'Replicate'}
    </ActionButton>
  );
}
