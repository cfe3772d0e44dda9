import { Box, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { ModeTag } from '../cache/ModeTag';
import { formatBytes } from '../../ui/format/size';
import { StateBadge } from '../../ui/badges';
import { type Column, DataTable } from '../../ui/DataTable';
import { VirtualDiskLink } from '../../storage/virtual-disks/VirtualDiskLink';
import { describeBounds, type SharedCache } from './sharedCaches';

type Row = SharedCache['virtualDisks'][number] & { color: string };

const COLORS = ['brand.5', 'ember.5', 'teal.6', 'grape.5', 'cyan.6', 'lime.7', 'pink.5', 'yellow.7'];

const bytes = (amount: number): ReactNode => <Text textWrap="nowrap">{formatBytes(amount)}</Text>;

/** How a shared cache's space is divided just now. */
export function Shares({ cache: { name, mirror, capacityBytes, virtualDisks } }: { cache: SharedCache }): ReactNode {
  const rows = virtualDisks.map((tenant, index) => ({ ...tenant, color: COLORS[index % COLORS.length] ?? '' }));
  const sharedBytes = rows.reduce((sum, row) => sum + row.shareBytes, 0);
  const columns: Column<Row>[] = [
    {
      header: 'Virtual disk',
      cell: (row) => (
        <Group gap={8} wrap="nowrap">
          <Box w={10} h={10} bdrs={3} flex="none" bg={row.color} />
          <VirtualDiskLink name={row.name} />
          {row.state !== 'online' && <StateBadge state={row.state} />}
        </Group>
      ),
    },
    { header: 'Mode', cell: ({ mode }) => <ModeTag cache={{ mode, mirror }} /> },
    { header: 'Share', align: 'right', cell: (row) => bytes(row.shareBytes) },
    { header: 'Cached', align: 'right', cell: (row) => bytes(row.cachedBytes) },
    { header: 'Limits', cell: describeBounds },
  ];
  return (
    <Stack gap="xs">
      <Group aria-hidden gap={2} h={12} bdrs={6} wrap="nowrap" bg="var(--hb-line)" style={{ overflow: 'hidden' }}>
        {rows.map((row) => (
          <Box key={row.name} h="100%" w={`${(100 * row.shareBytes) / capacityBytes}%`} bg={row.color} />
        ))}
      </Group>
      <Text size="xs" c="dimmed">
        {formatBytes(sharedBytes)} of {formatBytes(capacityBytes)} is shared out. Shares move by themselves, within
        their limits.
      </Text>
      <DataTable label={`Shares of ${name}`} rows={rows} columns={columns} rowKey={(row) => row.name} />
    </Stack>
  );
}
