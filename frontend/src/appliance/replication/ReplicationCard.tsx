import { Group, List, SimpleGrid, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { Meter } from '../../monitoring/charts/Meter';
import { describeInterval, describeRetention } from '../../storage/snapshots/retention';
import { useSnapshots } from '../../storage/snapshots/snapshots';
import { whyUnsettled } from '../../storage/virtual-disks/state';
import { ActionButton } from '../../ui/actions';
import { StateBadge } from '../../ui/badges';
import type { OpenDialog } from '../../ui/Dialog';
import { Facts } from '../../ui/Facts';
import { formatBytes } from '../../ui/format/size';
import { formatDateTime } from '../../ui/format/time';
import { Section } from '../../ui/Page';
import { JobsOn } from '../jobs/JobsOn';
import { DemoteDialog, StopDialog } from './dialogs';
import { ReplicateButton } from './ReplicateButton';
import { describeLag, type Replication, shownState, useReplication } from './replication';
import { ReplicationDialog } from './ReplicationDialog';

interface Props {
  disk: Schemas['VirtualDisk'];
  open: OpenDialog;
}

/** Only for a virtual disk that is replicated, or once was. */
export function ReplicationCard({ disk, open }: Props): ReactNode {
  const replication = useReplication(disk.name);
  if (disk.readOnly) return null;
  if (replication) return <Sending disk={disk} replication={replication} open={open} />;
  return replication === null && !!disk.snapshots && <WayBack disk={disk} open={open} />;
}

export function DemoteButton({ disk, open }: Props): ReactNode {
  return (
    <ActionButton
      variant="default"
      size="xs"
      disabledReason={whyUnsettled(disk)}
      onClick={() => open((close) => <DemoteDialog disk={disk} open={open} onClose={close} />)}
    >
      Demote
    </ActionButton>
  );
}

function Sending({ disk, replication, open }: Props & { replication: Replication }): ReactNode {
  const { peer, pool, everyMinutes, bytesPerSecond, snapshotCreatedAt, lastRunAt, lastSentBytes, nextRunAt } =
    replication;
  const actions = (
    <Group gap="xs" my={-4}>
      <ReplicateButton disk={disk} open={open} />
      <ActionButton
        variant="default"
        size="xs"
        onClick={() => open((close) => <ReplicationDialog disk={disk} replication={replication} onClose={close} />)}
      >
        Change
      </ActionButton>
      {replication.snapshot && <DemoteButton disk={disk} open={open} />}
      <ActionButton
        variant="default"
        size="xs"
        onClick={() => open((close) => <StopDialog replication={replication} onClose={close} />)}
      >
        Stop replicating
      </ActionButton>
    </Group>
  );
  return (
    <Section title="Replication" actions={actions}>
      <Stack>
        <JobsOn subject={disk.name} only={({ kind }) => kind === 'replication'} />
        <SimpleGrid cols={2}>
          <Meter
            label="Lag"
            value={describeLag(replication)}
            note={snapshotCreatedAt && `${peer} has it as of ${formatDateTime(snapshotCreatedAt)}.`}
          />
          <Meter
            label="Runs"
            value={everyMinutes ? describeInterval(everyMinutes) : 'When asked'}
            note={nextRunAt && `Next: ${formatDateTime(nextRunAt)}.`}
          />
        </SimpleGrid>
        <Facts
          facts={{
            State: <StateBadge state={shownState(replication)} />,
            To: `The pool ${pool} on ${peer}, keeping ${describeRetention(replication.keep)}`,
            Rate: bytesPerSecond && `At most ${formatBytes(bytesPerSecond)}/s`,
            'Last run':
              lastRunAt &&
              `${formatDateTime(lastRunAt)}${lastSentBytes == null ? '' : `, with ${formatBytes(lastSentBytes)} sent`}`,
          }}
        />
      </Stack>
    </Section>
  );
}

/** After a promotion, or after replication was stopped. */
function WayBack({ disk, open }: Props): ReactNode {
  const shared = useSnapshots(disk.name).data?.findLast(({ kind }) => kind === 'replication');
  if (!shared) return null;
  return (
    <Section title="Replication" actions={<DemoteButton disk={disk} open={open} />}>
      <Stack gap="xs">
        <Text>
          {disk.name} is not being replicated. While another appliance has its snapshot {shared.name} too, only the
          difference needs to be sent, either way.
        </Text>
        <List size="sm" spacing={4}>
          <List.Item>
            To keep this copy, demote the other one if it is writable. Then press Replicate above. To hand the hosts
            back afterwards, promote the other one, and demote this.
          </List.Item>
          <List.Item>To keep the other copy, demote this one, and replicate from there.</List.Item>
        </List>
      </Stack>
    </Section>
  );
}
