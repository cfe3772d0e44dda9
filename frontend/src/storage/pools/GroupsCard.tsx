import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { JobsOn } from '../../appliance/jobs/JobsOn';
import type { Job } from '../../appliance/jobs/jobs';
import { diskName } from '../disks/DiskName';
import { type Disk, disksWithIds, MEDIA_LABELS } from '../disks/disks';
import { count } from '../../ui/format/text';
import { ActionButton } from '../../ui/actions';
import { type Column, DataTable } from '../../ui/DataTable';
import type { OpenDialog } from '../../ui/Dialog';
import { Section } from '../../ui/Page';
import { StateCell } from '../../ui/StateCell';
import { AddGroupButton } from './AddGroupDialog';
import { levelLabel } from './levels';
import { Members } from './Members';
import { describeGroupCondition, type Pool, type PoolGroup, removalObstacle } from './pools';
import { RemoveGroupDialog } from './RemoveGroupDialog';
import { GroupSpace } from './Space';

const changesGroups = ({ kind }: Job): boolean => kind === 'add-group' || kind === 'remove-group';

export function GroupsCard({ pool, disks, open }: { pool: Pool; disks: Disk[]; open: OpenDialog }): ReactNode {
  const names = (group: PoolGroup): string => disksWithIds(disks, group.disks).map(diskName).join(', ');
  const columns: Column<PoolGroup>[] = [
    { header: 'Group', cell: ({ id }) => <Text fw={560}>Group {id}</Text> },
    {
      header: 'Disks',
      cell: (group) => (
        <>
          {levelLabel(group.raid)}, {count(group.disks.length, MEDIA_LABELS[group.media])}
          <Text size="xs" c="dimmed" maw={260} lineClamp={2} title={names(group)}>
            {names(group)}
          </Text>
        </>
      ),
    },
    { header: 'State', cell: (group) => <StateCell state={group.state} error={describeGroupCondition(group)} /> },
    { header: 'Space', cell: (group) => <GroupSpace group={group} /> },
    {
      header: 'Actions',
      control: true,
      cell: (group) => (
        <ActionButton
          variant="default"
          size="xs"
          aria-label={`Remove group ${group.id}`}
          disabledReason={removalObstacle(pool)}
          onClick={() => open((close) => <RemoveGroupDialog pool={pool} group={group} open={open} onClose={close} />)}
        >
          Remove
        </ActionButton>
      ),
    },
  ];
  return (
    <Section title="RAID groups" actions={<AddGroupButton pool={pool} open={open} />}>
      <Stack>
        <JobsOn subject={pool.name} only={changesGroups} />
        <DataTable label="RAID groups" rows={pool.groups} columns={columns} rowKey={({ id }) => String(id)} />
        <Members pool={pool} disks={disks} open={open} />
      </Stack>
    </Section>
  );
}
