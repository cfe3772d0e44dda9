import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { DiskName, diskName } from '../disks/DiskName';
import { type Disk, disksWithIds } from '../disks/disks';
import { formatBytes } from '../format/size';
import { ActionButton } from '../ui/actions';
import { type Column, DataTable } from '../ui/DataTable';
import type { OpenDialog } from '../ui/Dialog';
import { StateCell } from '../ui/StateCell';
import { isRedundant } from './levels';
import { isOut, type Member, type Pool } from './pools';
import { CallOffDialog, PutBackDialog, ReplaceDialog } from './replacements';

interface Row {
  member: Member;
  disk: Disk;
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
  const rows = pool.members.flatMap((member, position) => {
    const disk = disks.find(({ id }) => id === member.id);
    return disk ? { member, disk, position } : [];
  });
  // Nothing could be rebuilt or copied otherwise.
  const repairable = isRedundant(pool.raid) && pool.state !== 'offline';

  function actions(row: Row): ReactNode {
    const offer = (label: string, Dialog: typeof ReplaceDialog): ReactNode => (
      <ActionButton
        variant="default"
        size="xs"
        aria-label={`${label} ${diskName(row.disk)}`}
        onClick={() => open((close) => <Dialog pool={pool} old={row.disk} onClose={close} />)}
      >
        {label}
      </ActionButton>
    );
    return (
      <Group gap="xs" wrap="nowrap" justify="flex-end">
        {isBack(row) && offer('Put back', PutBackDialog)}
        {row.member.replacement ? offer('Stop copying', CallOffDialog) : offer('Replace', ReplaceDialog)}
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
      cell: (row) => <StateCell state={row.member.state} error={repairable ? advice(row, disks) : row.disk.error} />,
    },
  );
  if (repairable) columns.push({ header: 'Actions', control: true, cell: actions });
  return <DataTable label="Members" rows={rows} columns={columns} rowKey={({ disk }) => disk.id} />;
}
