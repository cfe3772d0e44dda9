import { Button, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../api/client';
import { whyNoSnapshot } from '../../storage/snapshots/snapshots';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { Notice } from '../../ui/Notice';
import { useAction } from '../../ui/useAction';
import { PEERS_PATH } from '../peers/peers';
import { type Replication, startRun, useReplication } from './replication';
import { DemoteButton } from './ReplicationCard';

/** The peer words these causes from its own side, so its "here" would mislead. */
const ADVICE: Record<string, (replication: Replication) => string> = {
  'replica-promoted': ({ peer }) =>
    `Its replica on ${peer} was promoted, so there are two writable copies. If hosts use that one now, demote this one. Otherwise demote that one, in the console of ${peer}.`,
  'demotion-required': ({ peer, virtualDisk }) =>
    `The copy on ${peer} is still writable. Open ${virtualDisk} in the console of ${peer}, demote it, and try again.`,
};

/** Why the last run failed, with what mends it. */
export function ReplicationNotice({ disk, open }: { disk: Schemas['VirtualDisk']; open: OpenDialog }): ReactNode {
  const replication = useReplication(disk.name);
  const code = replication?.error?.code ?? '';
  const full = code === 'no-common-snapshot';
  const run = useAction({ mutationFn: (shown: Replication) => startRun(shown, full) });
  if (!replication?.error || disk.readOnly) return null;
  return (
    <Notice tone="warning" title={`The last replication to ${replication.peer} failed`}>
      <Stack gap="xs">
        <Text>{ADVICE[code]?.(replication) ?? replication.error.detail}</Text>
        <Group gap="xs">
          {code === 'replica-promoted' && <DemoteButton disk={disk} open={open} />}
          <ActionButton
            variant="default"
            size="xs"
            loading={run.isPending}
            disabledReason={whyNoSnapshot(disk) || (replication.state === 'running' && 'A run is under way.')}
            onClick={() => run.mutate(replication)}
          >
            {full ? 'Send everything again' : 'Try again'}
          </ActionButton>
          {/^(peer|certificate)-/.test(code) && (
            <Button component={Link} to={PEERS_PATH} variant="default" size="xs">
              Go to Peers
            </Button>
          )}
        </Group>
      </Stack>
    </Notice>
  );
}
