import { Anchor, Button, Text } from '@mantine/core';
import { Layers, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../api/client';
import { useDisks, usePools, useVirtualDisks } from '../../api/queries';
import { diskName } from '../disks/DiskName';
import { isAvailable } from '../disks/disks';
import { formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import { ActionButton, ActionsMenu } from '../../ui/actions';
import { type Column, DataTable } from '../../ui/DataTable';
import { useDialog } from '../../ui/Dialog';
import { EmptyState } from '../../ui/EmptyState';
import { Loaded } from '../../ui/Loaded';
import { NextStep } from '../../ui/NextStep';
import { Page } from '../../ui/Page';
import { StateCell } from '../../ui/StateCell';
import { CreatePoolDialog } from './CreatePoolDialog';
import { levelsLabel } from './levels';
import { poolActions } from './poolActions';
import { describeCondition, type Pool, poolPath } from './pools';
import { Space } from './Space';
import { GlobalSparesCard } from './SparesCard';

export function PoolsPage(): ReactNode {
  const pools = usePools();
  const disks = useDisks().data;
  const virtualDisks = useVirtualDisks().data;
  const { dialog, open } = useDialog();

  const carved = (pool: Pool): Schemas['VirtualDisk'][] =>
    virtualDisks?.filter((disk) => disk.pool === pool.name) ?? [];
  const carvedCount = (pool: Pool): number => carved(pool).length;
  const members = (pool: Pool): string =>
    (disks ?? [])
      .filter((disk) => pool.disks.includes(disk.id))
      .map(diskName)
      .join(', ');

  const columns: Column<Pool>[] = [
    {
      header: 'Name',
      sort: (pool) => pool.name,
      cell: (pool) => (
        <Anchor component={Link} to={poolPath(pool.name)} fw={560}>
          {pool.name}
        </Anchor>
      ),
    },
    {
      header: 'State',
      sort: (pool) => pool.state,
      cell: (pool) => <StateCell {...pool} error={describeCondition(pool)} />,
    },
    {
      header: 'Disks',
      cell: (pool) => (
        <>
          {levelsLabel(pool.groups)}, {count(pool.disks.length, 'disk')}
          {pool.spares.length > 0 && ` and ${count(pool.spares.length, 'spare')}`}
          <Text size="xs" c="dimmed" maw={260} lineClamp={2} title={members(pool)}>
            {members(pool)}
          </Text>
        </>
      ),
    },
    {
      header: 'Space',
      sort: (pool) => pool.freeBytes ?? 0,
      cell: (pool) => (
        <>
          <Space pool={pool} />
          {pool.overcommitted && (
            <Text size="xs" c="var(--hb-warning)">
              {formatBytes(pool.provisionedBytes ?? 0)} provisioned
            </Text>
          )}
        </>
      ),
    },
    { header: 'Virtual disks', align: 'right', wideOnly: true, sort: carvedCount, cell: carvedCount },
    {
      header: 'Actions',
      control: true,
      cell: (pool) => <ActionsMenu subject={pool.name} actions={poolActions(pool, carved(pool), open)} />,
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
      description="RAID groups of disks, from which virtual disks are carved."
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
      <GlobalSparesCard pools={pools.data ?? []} open={open} />
      {dialog}
    </Page>
  );
}
