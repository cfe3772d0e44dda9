import { Text } from '@mantine/core';
import { formatBinaryBytes, formatBytes } from '../../ui/format/size';
import { formatNumber } from '../../ui/format/text';
import type { Column } from '../../ui/DataTable';
import { VirtualDiskLink } from '../virtual-disks/VirtualDiskLink';

interface Range {
  virtualDisk?: string | null;
  snapshot?: string | null;
  offsetBytes: number;
  lengthBytes: number;
}

export const rangeKey = (range: Range): string => `${range.virtualDisk} ${range.snapshot} ${range.offsetBytes}`;

/** The exact offset is there too, since it is what finds the file on a host. */
export const RANGE_COLUMNS: Column<Range>[] = [
  {
    header: 'Virtual disk',
    cell: ({ virtualDisk, snapshot }) => (
      <>
        {virtualDisk ? <VirtualDiskLink name={virtualDisk} /> : <Text c="dimmed">None</Text>}
        {snapshot && (
          <Text size="xs" c="dimmed">
            snapshot {snapshot}
          </Text>
        )}
      </>
    ),
  },
  {
    header: 'Offset',
    align: 'right',
    cell: ({ offsetBytes }) => (
      <>
        {formatBytes(offsetBytes)}
        <Text size="xs" c="dimmed">
          byte {formatNumber(offsetBytes)}
        </Text>
      </>
    ),
  },
  { header: 'Length', align: 'right', cell: ({ lengthBytes }) => formatBinaryBytes(lengthBytes) },
];
