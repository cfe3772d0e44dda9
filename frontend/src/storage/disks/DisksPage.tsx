import { Anchor, Text } from '@mantine/core';
import { HardDrive, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { useDisks } from '../../api/queries';
import { formatBytes } from '../../ui/format/size';
import { diskPath, type Health, useHealth } from '../../monitoring/health/health';
import { HealthCell } from '../../monitoring/health/HealthCell';
import { poolPath } from '../pools/pools';
import { SHARED_CACHES_PATH } from '../../caching/shared-caches/sharedCaches';
import { type Action, ActionButton, ActionsMenu } from '../../ui/actions';
import { Tag } from '../../ui/badges';
import { type Column, DataTable } from '../../ui/DataTable';
import { useDialog } from '../../ui/Dialog';
import { EmptyState } from '../../ui/EmptyState';
import { Loaded } from '../../ui/Loaded';
import { NextStep } from '../../ui/NextStep';
import { notifyDone } from '../../ui/notify';
import { Page } from '../../ui/Page';
import { StateCell } from '../../ui/StateCell';
import { useAction } from '../../ui/useAction';
import { virtualDiskPath } from '../virtual-disks/VirtualDiskLink';
import { DiskDetailsDialog, UnregisterDiskDialog } from './dialogs';
import { DiskName, diskName } from './DiskName';
import {
  describeClearing,
  describeContent,
  describeUse,
  type Disk,
  holdsData,
  mayBeImported,
  MEDIA_LABELS,
  type Media,
} from './disks';
import { RegisterDisksDialog } from './RegisterDisksDialog';

function usage(disk: Disk): string {
  return disk.usedBy ? describeUse(disk.usedBy) : 'Unused';
}

function userPath(disk: Disk, { role, name }: Schemas['DiskUse']): string {
  if (role === 'qualification') return diskPath(disk.id);
  if (role === 'global-spare') return '/pools';
  if (role === 'shared-cache') return SHARED_CACHES_PATH;
  return role === 'pool' || role === 'spare' ? poolPath(name) : virtualDiskPath(name);
}

function Usage({ disk }: { disk: Disk }): ReactNode {
  if (disk.usedBy) {
    return (
      <Anchor component={Link} to={userPath(disk, disk.usedBy)}>
        {usage(disk)}
      </Anchor>
    );
  }
  return (
    <>
      <Text c="dimmed">{usage(disk)}</Text>
      {(!!disk.clearing || holdsData(disk)) && (
        <Text size="xs" c="var(--hb-warning)">
          {describeClearing(disk) ?? describeContent(disk)}
        </Text>
      )}
      {mayBeImported(disk) && (
        <Anchor component={Link} to="/import" size="xs" fw={600}>
          Import it
        </Anchor>
      )}
    </>
  );
}

const COLUMNS: Column<Disk>[] = [
  { header: 'Disk', sort: (disk) => disk.path, cell: (disk) => <DiskName disk={disk} /> },
  {
    header: 'Media',
    sort: (disk) => disk.media,
    cell: (disk) => <Tag tone={disk.media === 'ssd' ? 'hot' : 'neutral'}>{MEDIA_LABELS[disk.media]}</Tag>,
  },
  { header: 'Size', align: 'right', sort: (disk) => disk.sizeBytes, cell: (disk) => formatBytes(disk.sizeBytes) },
  { header: 'State', sort: (disk) => disk.state, cell: (disk) => <StateCell {...disk} /> },
  { header: 'Use', sort: usage, cell: (disk) => <Usage disk={disk} /> },
];

const WORST_FIRST = ['failing', 'warning', 'unknown', 'good'];

function healthColumn(all: Health[] = []): Column<Disk> {
  const byDisk = new Map(all.map((health) => [health.disk, health]));
  return {
    header: 'Health',
    sort: (disk) => WORST_FIRST.indexOf(byDisk.get(disk.id)?.status ?? 'unknown'),
    cell: (disk) => <HealthCell health={byDisk.get(disk.id)} />,
  };
}

export function DisksPage(): ReactNode {
  const disks = useDisks();
  const health = useHealth();
  const navigate = useNavigate();
  const { dialog, open } = useDialog();
  const probe = useAction({
    mutationFn: (disk: Disk) =>
      unwrap(api.POST('/disks/{id}/probe', { params: { path: { id: disk.id }, header: unchanged(disk) } })),
    onSuccess: (disk) => notifyDone(`${diskName(disk)} is ${disk.state}. Content: ${disk.content.description}.`),
  });
  const mark = useAction({
    mutationFn: ({ disk, media }: { disk: Disk; media: Media }) =>
      unwrap(api.PATCH('/disks/{id}', { params: { path: { id: disk.id }, header: unchanged(disk) }, body: { media } })),
  });

  function actions(disk: Disk): Action[] {
    const media = disk.media === 'ssd' ? 'hdd' : 'ssd';
    return [
      {
        label: 'Details',
        anyRole: true,
        onClick: () => open((close) => <DiskDetailsDialog disk={disk} onClose={close} />),
      },
      { label: 'Health and tests', anyRole: true, onClick: () => void navigate(diskPath(disk.id)) },
      { label: `Mark as ${MEDIA_LABELS[media]}`, onClick: () => mark.mutate({ disk, media }) },
      { label: 'Probe', onClick: () => probe.mutate(disk) },
      {
        label: 'Unregister',
        danger: true,
        disabledReason: disk.usedBy
          ? `In use: ${describeUse(disk.usedBy)}.`
          : disk.clearing && !disk.clearing.error && 'It is being cleared.',
        onClick: () => open((close) => <UnregisterDiskDialog disk={disk} onClose={close} />),
      },
    ];
  }

  const register = (
    <ActionButton
      leftSection={<Plus size={16} />}
      onClick={() => open((close) => <RegisterDisksDialog onClose={close} />)}
    >
      Register disks
    </ActionButton>
  );

  return (
    <Page
      title="Disks"
      description="The hard disks and SSDs that Hotblock may use."
      actions={!!disks.data?.length && register}
    >
      <Loaded query={disks}>
        {(rows) =>
          rows.length === 0 ? (
            <EmptyState icon={HardDrive} title="No disks yet" action={register}>
              Register hard disks to hold your data, and SSDs to cache it. Registering writes nothing to a disk.
            </EmptyState>
          ) : (
            <>
              {rows.some(mayBeImported) ? (
                <NextStep to="/import" label="Go to Import">
                  Some of these disks hold Hotblock’s data, which importing brings back.
                </NextStep>
              ) : (
                !rows.some((disk) => disk.usedBy) && (
                  <NextStep to="/pools" label="Go to Pools">
                    Next, make a pool of the hard disks.
                  </NextStep>
                )
              )}
              <DataTable
                label="Disks"
                rows={rows}
                rowKey={(disk) => disk.id}
                sortedBy="Disk"
                search={(disk) =>
                  [disk.path, disk.model, disk.serial, disk.bay, disk.media, disk.state, usage(disk)].join(' ')
                }
                columns={[
                  ...COLUMNS,
                  healthColumn(health.data),
                  {
                    header: 'Actions',
                    control: true,
                    cell: (disk) => <ActionsMenu subject={diskName(disk)} actions={actions(disk)} />,
                  },
                ]}
              />
            </>
          )
        }
      </Loaded>
      {dialog}
    </Page>
  );
}
