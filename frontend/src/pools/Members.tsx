import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { DiskName, diskName } from '../disks/DiskName';
import type { Disk } from '../disks/disks';
import { formatBytes } from '../format/size';
import { ActionButton } from '../ui/actions';
import { type Column, DataTable } from '../ui/DataTable';
import type { OpenDialog } from '../ui/Dialog';
import { StateCell } from '../ui/StateCell';
import { isRedundant } from './levels';
import { isOut, type Member, type Pool } from './pools';
import { RebuildDialog, ReplaceDialog } from './replacements';

interface Row {
  member: Member;
  disk: Disk;
  position: number;
}

const isBack = ({ member, disk }: Row): boolean => isOut(member) && disk.state !== 'missing';

function advice({ member, disk }: Row): string | null | undefined {
  if (member.state === 'failed') return 'It gave errors. Replace it, or rebuild it if a cable or a bay was at fault.';
  if (member.state === 'stale') return 'It is back, but out of date. It is rebuilt by itself in a while.';
  return disk.error;
}

export function Members({ pool, disks, open }: { pool: Pool; disks: Disk[]; open: OpenDialog }): ReactNode {
  const rows = pool.members.flatMap((member, position) => {
    const disk = disks.find(({ id }) => id === member.id);
    return disk ? { member, disk, position } : [];
  });
  const offline = pool.state === 'offline';

  function actions(row: Row): ReactNode {
    const { disk } = row;
    const disabledReason = offline && 'The pool is offline. Put its disks back first.';
    return (
      <Group gap="xs" wrap="nowrap" justify="flex-end">
        {isBack(row) && !offline && (
          <ActionButton
            variant="default"
            size="xs"
            aria-label={`Rebuild ${diskName(disk)}`}
            onClick={() => open((close) => <RebuildDialog pool={pool} old={disk} onClose={close} />)}
          >
            Rebuild
          </ActionButton>
        )}
        <ActionButton
          variant="default"
          size="xs"
          aria-label={`Replace ${diskName(disk)}`}
          disabledReason={disabledReason}
          onClick={() => open((close) => <ReplaceDialog pool={pool} old={disk} onClose={close} />)}
        >
          Replace
        </ActionButton>
      </Group>
    );
  }

  const columns: Column<Row>[] = [{ header: 'Disk', cell: ({ disk }) => <DiskName disk={disk} /> }];
  if (pool.raid === 'raid10') columns.push({ header: 'Pair', cell: ({ position }) => Math.floor(position / 2) + 1 });
  columns.push(
    {
      header: 'Size',
      align: 'right',
      cell: ({ disk }) => <Text textWrap="nowrap">{formatBytes(disk.sizeBytes)}</Text>,
    },
    {
      header: 'State',
      cell: (row) => <StateCell state={row.member.state} error={offline ? row.disk.error : advice(row)} />,
    },
  );
  if (isRedundant(pool.raid)) columns.push({ header: 'Actions', control: true, cell: actions });
  return <DataTable label="Members" rows={rows} columns={columns} rowKey={({ disk }) => disk.id} />;
}
