import { Button, Group, SimpleGrid, Stack, Text } from '@mantine/core';
import { Camera } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Schemas } from '../../api/client';
import type { Export } from '../../hosts/exports';
import { Meter } from '../../monitoring/charts/Meter';
import { ReplicateButton } from '../../appliance/replication/ReplicateButton';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { formatBytes } from '../../ui/format/size';
import { count, someOf } from '../../ui/format/text';
import { formatDateTime, formatPeriod } from '../../ui/format/time';
import { Loaded } from '../../ui/Loaded';
import { Notice } from '../../ui/Notice';
import { Section } from '../../ui/Page';
import { MoveDialog } from '../virtual-disks/MoveDialog';
import { whyUnsettled } from '../virtual-disks/state';
import { isWithin, type Period } from './bars';
import { describeInterval, describeRetention } from './retention';
import { ScheduleDialog } from './ScheduleDialog';
import { type Snapshot, useSchedule, useSnapshots, whyNoSnapshot, whyUnsupported } from './snapshots';
import { SnapshotTable } from './SnapshotTable';
import { TakeDialog } from './TakeDialog';
import { Timeline } from './Timeline';

export const SNAPSHOTS_ID = 'snapshots';

interface Props {
  disk: Schemas['VirtualDisk'];
  exported?: Export;
  open: OpenDialog;
}

export function SnapshotsCard({ disk, exported, open }: Props): ReactNode {
  const schedule = useSchedule(disk);
  if (!disk.pool) return <Unsupported disk={disk} open={open} />;
  const obstacle = whyNoSnapshot(disk);
  const actions = !disk.readOnly && (
    <Group gap="xs" my={-4}>
      <ActionButton
        variant="default"
        size="xs"
        disabledReason={obstacle || (schedule === undefined && 'Its schedule has not been read yet.')}
        onClick={() => open((close) => <ScheduleDialog disk={disk} schedule={schedule ?? null} onClose={close} />)}
      >
        Schedule
      </ActionButton>
      <ReplicateButton disk={disk} open={open} />
      <ActionButton
        size="xs"
        leftSection={<Camera size={14} />}
        disabledReason={obstacle}
        onClick={() => open((close) => <TakeDialog disk={disk} onClose={close} />)}
      >
        Take snapshot
      </ActionButton>
    </Group>
  );
  return (
    <Section id={SNAPSHOTS_ID} title="Snapshots" actions={actions}>
      <Stack>
        {(!!disk.snapshots || schedule) && <Figures disk={disk} />}
        {disk.snapshots == null ? (
          <Text c="dimmed">They are listed once the pool {disk.pool} is online.</Text>
        ) : disk.snapshots === 0 ? (
          <Text c="dimmed">
            There are none. A snapshot keeps {disk.name} as it is at one instant, to restore, clone or back up later. It
            takes space only as hosts overwrite data.
          </Text>
        ) : (
          <History disk={disk} exported={exported} open={open} />
        )}
      </Stack>
    </Section>
  );
}

function Unsupported({ disk, open }: Props): ReactNode {
  const move = !disk.rbd && (
    <ActionButton
      variant="default"
      size="xs"
      disabledReason={whyUnsettled(disk)}
      onClick={() => open((close) => <MoveDialog disk={disk} onClose={close} />)}
    >
      Move to pool
    </ActionButton>
  );
  return (
    <Section id={SNAPSHOTS_ID} title="Snapshots" actions={move}>
      <Text c="dimmed">
        {whyUnsupported(disk)}{' '}
        {disk.rbd ? 'Ceph takes its own.' : 'Move it into a pool to take, clone and replicate them.'}
      </Text>
    </Section>
  );
}

function Figures({ disk }: Pick<Props, 'disk'>): ReactNode {
  const schedule = useSchedule(disk);
  const reserve = disk.reservedBytes > 0 && `The pool reserves ${formatBytes(disk.reservedBytes)} more for its writes.`;
  return (
    <SimpleGrid cols={2}>
      <Meter
        label={`Space held by ${count(disk.snapshots ?? 0, 'snapshot')}`}
        value={formatBytes(disk.snapshotBytes)}
        note={reserve || 'Data that has since been overwritten or discarded.'}
      />
      {!disk.readOnly && schedule !== undefined && (
        <Meter
          label="Schedule"
          value={schedule ? describeInterval(schedule.everyMinutes) : 'None'}
          note={
            schedule &&
            `Keeps ${describeRetention(schedule.keep)}.${schedule.nextAt ? ` Next: ${formatDateTime(schedule.nextAt)}.` : ''}`
          }
        />
      )}
    </SimpleGrid>
  );
}

function Marks({ snapshots }: { snapshots: Snapshot[] }): ReactNode {
  const damaged = snapshots.filter(({ hasLoss }) => hasLoss).map(({ name }) => name);
  return (
    <>
      {damaged.length > 0 && (
        <Notice tone="warning" title={`Damaged: ${someOf(damaged.toReversed(), 3)}`}>
          A damaged snapshot was pending when dirty data was lost, and may hold older data in places. Restore from
          another one, and delete it once you have no use for it.
        </Notice>
      )}
      {snapshots.some(({ pending }) => pending) && (
        <Text size="xs" c="dimmed">
          A pending snapshot is whole and can be used. Some of its data is still only on the SSDs, and would be lost
          with them. That is written back before other dirty data.
        </Text>
      )}
    </>
  );
}

function History({ disk, exported, open }: Props): ReactNode {
  const [period, setPeriod] = useState<Period>();
  const toolbar = period ? (
    <Group gap="xs">
      <Text c="dimmed">{formatPeriod(period.fromMs, period.toMs)}</Text>
      <Button variant="default" size="xs" onClick={() => setPeriod(undefined)}>
        Show all
      </Button>
    </Group>
  ) : (
    <Text size="xs" c="dimmed">
      Deleting a snapshot frees what it holds alone.
    </Text>
  );
  return (
    <Loaded query={useSnapshots(disk.name)}>
      {(snapshots) => (
        <>
          <Timeline snapshots={snapshots} chosen={period} onChoose={setPeriod} />
          <SnapshotTable
            key={period?.fromMs}
            {...{ disk, exported, toolbar, open }}
            rows={snapshots.filter((snapshot) => !period || isWithin(period, snapshot)).toReversed()}
            newest={snapshots.at(-1)}
          />
          <Marks snapshots={snapshots} />
        </>
      )}
    </Loaded>
  );
}
