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
const OTHERS = 'gray.5';
const PAGE_SIZE = 10;

const bytes = (amount: number): ReactNode => <Text textWrap="nowrap">{formatBytes(amount)}</Text>;

/** How a shared cache's space is divided just now. The largest shares have a colour each, and the rest share one. */
export function Shares({ cache: { name, mirror, capacityBytes, virtualDisks } }: { cache: SharedCache }): ReactNode {
  const largest = new Set(virtualDisks.toSorted((a, b) => b.shareBytes - a.shareBytes).slice(0, COLORS.length));
  const colored = virtualDisks.filter((tenant) => largest.has(tenant));
  const rows = virtualDisks.map((tenant) => ({ ...tenant, color: COLORS[colored.indexOf(tenant)] ?? OTHERS }));
  const total = (of: Row[]): number => of.reduce((sum, row) => sum + row.shareBytes, 0);
  const parts = [...COLORS, OTHERS]
    .map((color) => ({ color, bytes: total(rows.filter((row) => row.color === color)) }))
    .filter((part) => part.bytes > 0);
  const columns: Column<Row>[] = [
    {
      header: 'Virtual disk',
      sort: (row) => row.name,
      cell: (row) => (
        <Group gap={8} wrap="nowrap">
          <Box w={10} h={10} bdrs={3} flex="none" bg={row.color} />
          <VirtualDiskLink name={row.name} />
          {row.state !== 'online' && <StateBadge state={row.state} />}
        </Group>
      ),
    },
    { header: 'Mode', cell: ({ mode }) => <ModeTag cache={{ mode, mirror }} /> },
    { header: 'Share', align: 'right', cell: (row) => bytes(row.shareBytes), sort: (row) => row.shareBytes },
    { header: 'Cached', align: 'right', cell: (row) => bytes(row.cachedBytes), sort: (row) => row.cachedBytes },
    { header: 'Limits', cell: describeBounds },
  ];
  return (
    <Stack gap="xs">
      <Group aria-hidden gap={2} h={12} bdrs={6} wrap="nowrap" bg="var(--hb-line)" style={{ overflow: 'hidden' }}>
        {parts.map((part) => (
          <Box key={part.color} h="100%" w={`${(100 * part.bytes) / capacityBytes}%`} bg={part.color} />
        ))}
      </Group>
      <Text size="xs" c="dimmed">
        {formatBytes(total(rows))} of {formatBytes(capacityBytes)} is shared out. Shares follow their use, within their
        limits.
      </Text>
      <DataTable
        label={`Shares of ${name}`}
        rows={rows}
        columns={columns}
        rowKey={(row) => row.name}
        search={rows.length > PAGE_SIZE ? (row) => `${row.name} ${row.mode} ${row.state}` : undefined}
        sortedBy="Virtual disk"
        pageSize={PAGE_SIZE}
      />
    </Stack>
  );
}
