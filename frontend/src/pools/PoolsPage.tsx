import { Button, Progress, Stack, Text } from '@mantine/core';
import { Layers, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api, type Schemas, unwrap } from '../api/client';
import { useDisks, usePools, useVirtualDisks } from '../api/queries';
import { diskName } from '../disks/DiskName';
import { isAvailable } from '../disks/disks';
import { formatBytes } from '../format/size';
import { count } from '../format/text';
import { ActionButton, ActionsMenu } from '../ui/actions';
import { type Column, DataTable } from '../ui/DataTable';
import { DestructiveDialog } from '../ui/DestructiveDialog';
import { useDialog } from '../ui/Dialog';
import { EmptyState } from '../ui/EmptyState';
import { Loaded } from '../ui/Loaded';
import { NextStep } from '../ui/NextStep';
import { Page } from '../ui/Page';
import { StateCell } from '../ui/StateCell';
import { CreatePoolDialog } from './CreatePoolDialog';

type Pool = Schemas['Pool'];

function Space({ pool: { name, capacityBytes, freeBytes } }: { pool: Pool }): ReactNode {
  if (freeBytes == null) return formatBytes(capacityBytes);
  return (
    <Stack gap={4} miw={140} maw={260}>
      <Progress size="sm" value={100 * (1 - freeBytes / capacityBytes)} aria-label={`Space used in ${name}`} />
      <Text size="xs" c="dimmed">
        {formatBytes(freeBytes)} free of {formatBytes(capacityBytes)}
      </Text>
    </Stack>
  );
}

function DeletePoolDialog({ pool: { name, disks }, onClose }: { pool: Pool; onClose: () => void }): ReactNode {
  return (
    <DestructiveDialog
      title={`Delete pool ${name}`}
      confirmLabel="Delete"
      onConfirm={() => unwrap(api.DELETE('/pools/{name}', { params: { path: { name } } }))}
      onClose={onClose}
    >
      <Text>
        The pool holds no virtual disks, so no data is lost. Deleting it frees {count(disks.length, 'disk')} for other
        uses.
      </Text>
    </DestructiveDialog>
  );
}

export function PoolsPage(): ReactNode {
  const pools = usePools();
  const disks = useDisks().data;
  const virtualDisks = useVirtualDisks().data;
  const { dialog, open } = useDialog();

  const carved = (pool: Pool): number => virtualDisks?.filter((disk) => disk.pool === pool.name).length ?? 0;
  const members = (pool: Pool): string =>
    (disks ?? [])
      .filter((disk) => pool.disks.includes(disk.id))
      .map(diskName)
      .join(', ');

  const columns: Column<Pool>[] = [
    { header: 'Name', sort: (pool) => pool.name, cell: (pool) => <Text fw={560}>{pool.name}</Text> },
    { header: 'State', sort: (pool) => pool.state, cell: (pool) => <StateCell {...pool} /> },
    {
      header: 'Disks',
      cell: (pool) => (
        <>
          {pool.raid.replace('raid', 'RAID ')}, {count(pool.disks.length, 'disk')}
          <Text size="xs" c="dimmed" maw={260} lineClamp={2} title={members(pool)}>
            {members(pool)}
          </Text>
        </>
      ),
    },
    { header: 'Space', sort: (pool) => pool.freeBytes ?? 0, cell: (pool) => <Space pool={pool} /> },
    { header: 'Virtual disks', align: 'right', wideOnly: true, sort: carved, cell: carved },
    {
      header: 'Actions',
      control: true,
      cell: (pool) => (
        <ActionsMenu
          subject={pool.name}
          actions={[
            {
              label: 'Delete',
              danger: true,
              disabledReason: carved(pool) > 0 && `It holds ${count(carved(pool), 'virtual disk')}.`,
              onClick: () => open((close) => <DeletePoolDialog pool={pool} onClose={close} />),
            },
          ]}
        />
      ),
    },
  ];

  const needsDisks = disks && !disks.some(isAvailable);
  const create = (
    <ActionButton
      leftSection={<Plus size={16} />}
      disabledReason={needsDisks && 'There is no unused disk. Register one under Disks.'}
      onClick={() => open((close) => <CreatePoolDialog onClose={close} />)}
    >
      Create pool
    </ActionButton>
  );
  const toDisks = (
    <Button component={Link} to="/disks">
      Go to Disks
    </Button>
  );

  return (
    <Page
      title="Pools"
      description="Groups of disks from which virtual disks are carved."
      actions={!!pools.data?.length && create}
    >
      <Loaded query={pools}>
        {(rows) =>
          rows.length === 0 ? (
            <EmptyState icon={Layers} title="No pools yet" action={needsDisks ? toDisks : create}>
              A pool joins hard disks into one space for virtual disks. {needsDisks && 'Register some disks first.'}
            </EmptyState>
          ) : (
            <>
              {virtualDisks?.length === 0 && (
                <NextStep to="/virtual-disks" label="Go to Virtual Disks">
                  Next, carve a virtual disk from the pool.
                </NextStep>
              )}
              <DataTable
                label="Pools"
                rows={rows}
                columns={columns}
                rowKey={(pool) => pool.id}
                sortedBy="Name"
                search={(pool) => `${pool.name} ${pool.state} ${members(pool)}`}
              />
            </>
          )
        }
      </Loaded>
      {dialog}
    </Page>
  );
}
