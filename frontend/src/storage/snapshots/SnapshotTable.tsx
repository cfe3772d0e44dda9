import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import type { Export } from '../../hosts/exports';
import { useReplication } from '../../appliance/replication/replication';
import { type Action, ActionButton, ActionsMenu } from '../../ui/actions';
import { Tag } from '../../ui/badges';
import { type Column, DataTable } from '../../ui/DataTable';
import type { OpenDialog } from '../../ui/Dialog';
import { formatBytes } from '../../ui/format/size';
import { formatDate, formatDateTime, formatExactTime } from '../../ui/format/time';
import { whyMoving, whyUnsettled } from '../virtual-disks/state';
import { VirtualDiskLinks } from '../virtual-disks/VirtualDiskLink';
import { CloneDialog } from './CloneDialog';
import { DeleteSnapshotDialog } from './DeleteSnapshotDialog';
import { LockDialog } from './LockDialog';
import { ReadDialog } from './ReadDialog';
import { RestoreDialog } from './RestoreDialog';
import { KIND_NAMES, REPLICA, type Snapshot } from './snapshots';

const LINKED_CLONES = 3;

interface Props {
  disk: Schemas['VirtualDisk'];
  exported?: Export;
  /** From the newest. */
  rows: Snapshot[];
  newest?: Snapshot;
  toolbar: ReactNode;
  open: OpenDialog;
}

function searchText({ name, kind, createdAt, locked, pending, hasLoss, clones }: Snapshot): string {
  const marks = [locked && 'locked', pending && 'pending', hasLoss && 'damaged'].filter(Boolean);
  return [name, KIND_NAMES[kind], formatExactTime(createdAt), ...marks, ...clones].join(' ');
}

function NameCell({ snapshot, onPeer }: { snapshot: Snapshot; onPeer?: string }): ReactNode {
  const { name, kind, lockedUntil, pending, hasLoss, clones } = snapshot;
  return (
    <>
      <Group gap={6} style={{ rowGap: 2 }}>
        <Text fw={560}>{name}</Text>
        {hasLoss && <Tag tone="bad">Damaged</Tag>}
        {pending && <Tag tone="warning">Pending</Tag>}
        {lockedUntil && <Tag tone="good">Locked until {formatDate(lockedUntil)}</Tag>}
        {onPeer && <Tag tone="info">Newest on {onPeer}</Tag>}
      </Group>
      <Text size="xs" c="dimmed">
        {KIND_NAMES[kind]}
        {clones.length > 0 && (
          <>
            . Cloned as <VirtualDiskLinks names={clones} most={LINKED_CLONES} />
          </>
        )}
      </Text>
    </>
  );
}

export function SnapshotTable({ disk, exported, rows, newest, toolbar, open }: Props): ReactNode {
  const replication = useReplication(disk.name);
  const unsettled = whyUnsettled(disk);
  const onPeer = ({ name }: Snapshot): string | undefined =>
    replication?.snapshot === name ? replication.peer : undefined;

  function whyKept(snapshot: Snapshot): string | false {
    if (snapshot.lockedUntil) return `It is locked until ${formatDateTime(snapshot.lockedUntil)}.`;
    return disk.readOnly && snapshot.id === newest?.id && 'It is what this replica holds now.';
  }

  const more = (snapshot: Snapshot): Action[] => [
    {
      label: 'Read over NBD',
      anyRole: true,
      onClick: () => open((close) => <ReadDialog {...{ disk, snapshot, exported, open }} onClose={close} />),
    },
    {
      label: snapshot.locked ? 'Extend the lock' : 'Lock',
      disabledReason: unsettled,
      onClick: () => open((close) => <LockDialog snapshot={snapshot} onClose={close} />),
    },
    {
      label: 'Delete',
      danger: true,
      disabledReason: whyKept(snapshot) || unsettled,
      onClick: () =>
        open((close) => <DeleteSnapshotDialog snapshot={snapshot} onPeer={onPeer(snapshot)} onClose={close} />),
    },
  ];

  // A rollback that cannot finish gives way to another.
  const noRestore = (disk.readOnly && REPLICA) || (disk.rollbackProgress == null ? unsettled : whyMoving(disk));
  const columns: Column<Snapshot>[] = [
    { header: 'Snapshot', sort: (row) => row.name, cell: (row) => <NameCell snapshot={row} onPeer={onPeer(row)} /> },
    { header: 'Taken', sort: (row) => Date.parse(row.createdAt), cell: (row) => formatExactTime(row.createdAt) },
    {
      header: 'Holds alone',
      align: 'right',
      sort: (row) => row.uniqueBytes,
      cell: (row) => formatBytes(row.uniqueBytes),
    },
    {
      header: 'Actions',
      control: true,
      cell: (snapshot) => (
        <Group gap={6} wrap="nowrap" w="max-content">
          <ActionButton
            variant="default"
            size="xs"
            aria-label={`Restore ${snapshot.name}`}
            disabledReason={noRestore}
            onClick={() => open((close) => <RestoreDialog snapshot={snapshot} open={open} onClose={close} />)}
          >
            Restore
          </ActionButton>
          <ActionButton
            variant="default"
            size="xs"
            aria-label={`Clone ${snapshot.name}`}
            disabledReason={whyMoving(disk)}
            onClick={() => open((close) => <CloneDialog snapshot={snapshot} onClose={close} />)}
          >
            Clone
          </ActionButton>
          <ActionsMenu subject={`snapshot ${snapshot.name}`} actions={more(snapshot)} />
        </Group>
      ),
    },
  ];
  return (
    <DataTable
      label="Snapshots"
      rows={rows}
      columns={columns}
      rowKey={(row) => row.id}
      search={searchText}
      toolbar={toolbar}
      pageSize={8}
    />
  );
}
