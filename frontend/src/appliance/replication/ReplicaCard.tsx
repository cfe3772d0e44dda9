import { Group, SimpleGrid, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { formatPercent } from '../../monitoring/charts/figures';
import { Meter } from '../../monitoring/charts/Meter';
import { describeInterval, describeRetention } from '../../storage/snapshots/retention';
import { whyUnsettled } from '../../storage/virtual-disks/state';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { Facts } from '../../ui/Facts';
import { formatDateTime } from '../../ui/format/time';
import { Section } from '../../ui/Page';
import { ForgetSourceDialog, KeepDialog, PromoteDialog } from './dialogs';
import { describeLag, describeSource, useReplicas } from './replication';

export function ReplicaCard({ disk, open }: { disk: Schemas['VirtualDisk']; open: OpenDialog }): ReactNode {
  const replica = useReplicas().data?.find(({ virtualDisk }) => virtualDisk === disk.name);
  if (!replica) return null;
  const { snapshot, snapshotCreatedAt, receivingProgress, everyMinutes, keep } = replica;
  const actions = (
    <Group gap="xs" my={-4}>
      {replica.sourceName && snapshot && (
        <ActionButton
          variant="default"
          size="xs"
          disabledReason={whyUnsettled(disk)}
          onClick={() => open((close) => <ForgetSourceDialog disk={disk} replica={replica} onClose={close} />)}
        >
          Forget source
        </ActionButton>
      )}
      <ActionButton
        variant="default"
        size="xs"
        disabledReason={whyUnsettled(disk)}
        onClick={() => open((close) => <KeepDialog replica={replica} onClose={close} />)}
      >
        Change retention
      </ActionButton>
      <ActionButton
        variant="default"
        size="xs"
        disabledReason={whyUnsettled(disk) || (!snapshot && 'Its first run has not finished.')}
        onClick={() => open((close) => <PromoteDialog disk={disk} replica={replica} onClose={close} />)}
      >
        Promote
      </ActionButton>
    </Group>
  );
  return (
    <Section title="Replica" actions={actions}>
      <Stack>
        <Text c="dimmed">
          {replica.sourceName
            ? 'Hosts can only read it, and see its newest snapshot. Promote it to take its source’s place. To try it out while replication goes on, clone a snapshot.'
            : `It is read-only, and waits for a source. On the appliance with the writable copy, replicate ${disk.name} to this one.`}
        </Text>
        {replica.sourceName && (
          <>
            <SimpleGrid cols={2}>
              <Meter
                label="Lag"
                value={describeLag(replica)}
                note={snapshotCreatedAt && `It is as its source was on ${formatDateTime(snapshotCreatedAt)}.`}
              />
              {receivingProgress == null ? (
                <Meter label="Runs" value={everyMinutes ? describeInterval(everyMinutes) : 'When asked'} />
              ) : (
                <Meter
                  label="Unfinished run"
                  value={`${formatPercent(receivingProgress)} received`}
                  share={receivingProgress}
                  note="None of it counts until all is here."
                />
              )}
            </SimpleGrid>
            <Facts
              facts={{
                Source: `${describeSource(replica)}${replica.token ? `, with the token ${replica.token}` : ''}`,
                Retention: keep && `It keeps ${describeRetention(keep)}.`,
              }}
            />
          </>
        )}
      </Stack>
    </Section>
  );
}
