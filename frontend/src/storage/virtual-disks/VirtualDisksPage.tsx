import { Group, Text } from '@mantine/core';
import { Database } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { useVirtualDisks } from '../../api/queries';
import { ioTypeLabel } from '../../caching/cache/ioTypes';
import { ModeTag } from '../../caching/cache/ModeTag';
import { type Point, useActivity } from '../../monitoring/charts/activity';
import { formatHitRatio, formatIops, NO_FIGURE, totalIops } from '../../monitoring/charts/figures';
import { accessText, type Export, useExports } from '../../hosts/exports';
import { formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import { ActionButton, ActionsMenu } from '../../ui/actions';
import { StateBadge, Tag } from '../../ui/badges';
import { type Column, DataTable } from '../../ui/DataTable';
import { useDialog } from '../../ui/Dialog';
import { EmptyState } from '../../ui/EmptyState';
import { Loaded } from '../../ui/Loaded';
import { Page } from '../../ui/Page';
import { StateCell } from '../../ui/StateCell';
import { JointDialog } from '../snapshots/JointDialog';
import { CreateButton } from './CreateButton';
import { shownState } from './state';
import { virtualDiskActions } from './virtualDiskActions';
import { VirtualDiskLink } from './VirtualDiskLink';

type Row = Schemas['VirtualDisk'] & { exported?: Export; latest?: Point };

const COLUMNS: Column<Row>[] = [
  {
    header: 'Name',
    sort: (row) => row.name,
    cell: (row) => (
      <>
        <VirtualDiskLink name={row.name} />
        <Text size="xs" c="dimmed">
          {describe(row)}
        </Text>
      </>
    ),
  },
  {
    header: 'State',
    cell: (row) => <StateCell {...shownState(row)} simulated={row.simulated} />,
    sort: (row) => row.state,
  },
  {
    header: 'Size',
    align: 'right',
    sort: (row) => row.sizeBytes,
    cell: (row) => (
      <>
        <Text textWrap="nowrap">{formatBytes(row.sizeBytes)}</Text>
        {row.thin && row.usedBytes != null && (
          <Text size="xs" c="dimmed">
            {formatBytes(row.usedBytes)} used
          </Text>
        )}
      </>
    ),
  },
  { header: 'SSD cache', cell: cacheCell, sort: (row) => row.cache?.capacityBytes ?? 0 },
  {
    header: 'Export',
    wideOnly: true,
    sort: accessOf,
    cell: exportCell,
  },
  {
    header: 'IOPS',
    align: 'right',
    sort: (row) => (row.latest ? totalIops(row.latest) : -1),
    cell: (row) => (row.latest ? formatIops(totalIops(row.latest)) : NO_FIGURE),
  },
  {
    header: 'Hit ratio',
    align: 'right',
    wideOnly: true,
    sort: (row) => row.latest?.hitRatio ?? -1,
    cell: (row) => formatHitRatio(row.latest),
  },
];

/** A replica is read-only whatever its export says. */
function accessOf({ exported, readOnly }: Row): string {
  return exported ? accessText({ readOnly: readOnly || exported.readOnly }) : '';
}

function exportCell(row: Row): ReactNode {
  if (!row.exported) return <Text c="dimmed">Not exported</Text>;
  return row.exported.secretNeeded ? <Tag tone="bad">Needs its secret</Tag> : accessOf(row);
}

function cacheWords({ cache }: Row): string[] {
  return cache ? [ioTypeLabel(cache.ioType), cache.sharedCache ?? '', cache.mode, cache.state] : [];
}

function cacheCell({ cache }: Row): ReactNode {
  if (!cache) return <Text c="dimmed">Off</Text>;
  return (
    <>
      <Group gap={6}>
        <Tag tone="hot">{ioTypeLabel(cache.ioType)}</Tag>
        {cache.mode === 'write-back' && <ModeTag cache={cache} />}
        {cache.state !== 'online' && <StateBadge state={cache.state} />}
      </Group>
      <Text size="xs" c="dimmed">
        {formatBytes(cache.capacityBytes)}{' '}
        {cache.sharedCache ? `of ${cache.sharedCache}` : `on ${count(cache.disks.length, 'SSD')}`}
        {cache.dirtyBytes == null && cache.mode === 'write-back' && ', dirty data unknown'}
        {!!cache.dirtyBytes && `, ${formatBytes(cache.dirtyBytes)} dirty`}
      </Text>
    </>
  );
}

export function VirtualDisksPage(): ReactNode {
  const disks = useVirtualDisks();
  const exports = useExports();
  const activity = useActivity();
  const { dialog, open } = useDialog();
  const exportOf = new Map(exports.data?.map((row) => [row.virtualDisk, row]));

  const menu: Column<Row> = {
    header: 'Actions',
    control: true,
    cell: (row) => <ActionsMenu subject={row.name} actions={virtualDiskActions(row, row.exported, open)} />,
  };

  function table(loaded: Schemas['VirtualDisk'][]): ReactNode {
    if (loaded.length === 0) {
      return (
        <EmptyState icon={Database} title="No virtual disks yet" action={<CreateButton open={open} />}>
          Carve one from a pool, or adopt a disk with its data in place. Then give it an SSD cache.
        </EmptyState>
      );
    }
    return (
      <DataTable
        label="Virtual disks"
        rows={loaded.map((disk) => ({ ...disk, exported: exportOf.get(disk.name), latest: activity.get(disk.name) }))}
        columns={[...COLUMNS, menu]}
        rowKey={(row) => row.id}
        search={(row) => [row.name, row.exportName, describe(row), row.state, ...cacheWords(row)].join(' ')}
        sortedBy="Name"
        toolbar={<Text c="dimmed">{count(loaded.length, 'virtual disk')}</Text>}
      />
    );
  }

  return (
    <Page
      title="Virtual Disks"
      description="What hosts attach. Each can have an SSD cache, of its own or shared."
      actions={
        !!disks.data?.length && (
          <>
            {disks.data.length > 1 && (
              <ActionButton
                variant="default"
                onClick={() => open((close) => <JointDialog disks={disks.data} onClose={close} />)}
              >
                Joint snapshot
              </ActionButton>
            )}
            <CreateButton open={open} />
          </>
        )
      }
    >
      {/* Without the exports, an exported disk would be offered a new export in place of its own. */}
      <Loaded query={exports}>{() => <Loaded query={disks}>{table}</Loaded>}</Loaded>
      {dialog}
    </Page>
  );
}

function describe({ pool, rbd, thin, readOnly, cloneOf, snapshots }: Schemas['VirtualDisk']): string {
  if (rbd) return `Ceph image ${rbd.pool}/${rbd.image}`;
  if (!pool) return 'Adopted disk';
  return [
    `Pool ${pool}`,
    thin && 'thin',
    readOnly && 'replica',
    cloneOf && `clone of ${cloneOf.virtualDisk}`,
    snapshots && count(snapshots, 'snapshot'),
  ]
    .filter(Boolean)
    .join(', ');
}
