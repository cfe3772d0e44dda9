import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { DiskName, diskName } from '../disks/DiskName';
import { type Disk, disksWithIds } from '../disks/disks';
import { formatBytes } from '../../ui/format/size';
import { formatNumber } from '../../ui/format/text';
import { ActionButton } from '../../ui/actions';
import { type Column, DataTable } from '../../ui/DataTable';
import type { OpenDialog } from '../../ui/Dialog';
import { StateCell } from '../../ui/StateCell';
import { isRedundant } from './levels';
import { isOut, type Member, type Pool, type PoolGroup } from './pools';
import { CallOffDialog, PutBackDialog, ReplaceDialog } from './replacements';

interface Row {
  member: Member;
  disk: Disk;
  group: PoolGroup;
  /** Within its group. */
  position: number;
}

const isBack = ({ member, disk }: Row): boolean => isOut(member) && disk.state !== 'missing';

function advice({ member, disk }: Row, disks: Disk[]): string | null | undefined {
  const [successor] = disksWithIds(disks, member.replacement ? [member.replacement] : []);
  if (successor) return `It is being copied to ${diskName(successor)}, and serves until that is done.`;
  if (member.state === 'failed') return 'It gave errors. Replace it, or put it back if a cable or a bay was at fault.';
  if (member.state === 'stale') return 'It is back, but out of date. It is rebuilt by itself in a while.';
  return disk.error;
}

export function Members({ pool, disks, open }: { pool: Pool; disks: Disk[]; open: OpenDialog }): ReactNode {
  const rows = pool.groups.flatMap((group) =>
    group.disks.flatMap((id, position) => {
      const member = pool.members.find((candidate) => candidate.id === id);
      const disk = disks.find((candidate) => candidate.id === id);
      return member && disk ? { member, disk, group, position } : [];
    }),
  );

  /** Why nothing could be rebuilt or copied. */
  function obstacle({ group }: Row): string | false {
    if (!isRedundant(group.raid)) return 'RAID 0 cannot replace a disk. Add a group, and remove this one.';
    return pool.state === 'offline' && 'The pool is offline.';
  }

  function actions(row: Row): ReactNode {
    const offer = (label: string, Dialog: typeof ReplaceDialog): ReactNode => (
      <ActionButton
        variant="default"
        size="xs"
        aria-label={`${label} ${diskName(row.disk)}`}
        disabledReason={obstacle(row)}
        onClick={() => open((close) => <Dialog pool={pool} old={row.disk} onClose={close} />)}
      >
        {label}
      </ActionButton>
    );
    return (
      <Group gap="xs" wrap="nowrap" justify="flex-end">
        {isBack(row) && !obstacle(row) && offer('Put back', PutBackDialog)}
        {row.member.replacement ? offer('Stop copying', CallOffDialog) : offer('Replace', ReplaceDialog)}
      </Group>
    );
  }

  const columns: Column<Row>[] = [{ header: 'Disk', cell: ({ disk }) => <DiskName disk={disk} /> }];
  if (pool.groups.length > 1) columns.push({ header: 'Group', align: 'right', cell: ({ group }) => group.id });
  if (pool.groups.some(({ raid }) => raid === 'raid10')) {
    columns.push({
      header: 'Pair',
      align: 'right',
      cell: ({ group, position }) => group.raid === 'raid10' && Math.floor(position / 2) + 1,
    });
  }
  columns.push(
    {
      header: 'Size',
      align: 'right',
      wideOnly: true,
      cell: ({ disk }) => <Text textWrap="nowrap">{formatBytes(disk.sizeBytes)}</Text>,
    },
    {
      header: 'State',
      cell: (row) => <StateCell state={row.member.state} error={obstacle(row) ? row.disk.error : advice(row, disks)} />,
    },
    {
      header: 'Checksum errors',
      align: 'right',
      cell: ({ member: { checksumErrors } }) => (
        <Text c={checksumErrors > 0 ? 'var(--hb-warning)' : 'dimmed'}>{formatNumber(checksumErrors)}</Text>
      ),
    },
    { header: 'Actions', control: true, cell: actions },
  );
  return <DataTable label="Members" rows={rows} columns={columns} rowKey={({ disk }) => disk.id} />;
}
