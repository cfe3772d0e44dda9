import { Group, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { ioTypeLabel } from '../../caching/cache/ioTypes';
import { type Point, useActivity } from '../charts/activity';
import { formatHitRatio, formatIops, formatLatency, formatRate, meanLatencyMicros, totalIops } from '../charts/figures';
import { SimulatedBadge, Tag } from '../../ui/badges';
import { type Column, DataTable } from '../../ui/DataTable';
import { VirtualDiskLink } from '../../storage/virtual-disks/VirtualDiskLink';

type Row = Schemas['VirtualDisk'] & { latest: Point };

const SHOWN = 5;

const COLUMNS: Column<Row>[] = [
  {
    header: 'Name',
    cell: (row) => (
      <Group gap="xs">
        <VirtualDiskLink name={row.name} />
        {row.simulated && <SimulatedBadge />}
      </Group>
    ),
  },
  {
    header: 'SSD cache',
    cell: ({ cache }) => (cache ? <Tag tone="hot">{ioTypeLabel(cache.ioType)}</Tag> : <Text c="dimmed">Off</Text>),
  },
  { header: 'IOPS', align: 'right', cell: ({ latest }) => formatIops(totalIops(latest)) },
  { header: 'Hit ratio', align: 'right', cell: ({ latest }) => formatHitRatio(latest) },
  {
    header: 'Throughput',
    align: 'right',
    cell: ({ latest }) => formatRate(latest.readBytesPerSecond + latest.writeBytesPerSecond),
  },
  { header: 'Latency', align: 'right', cell: ({ latest }) => formatLatency(meanLatencyMicros(latest) ?? 0) },
];

export function Busiest({ virtualDisks }: { virtualDisks: Schemas['VirtualDisk'][] }): ReactNode {
  const activity = useActivity();
  const rows = virtualDisks
    .flatMap((disk) => {
      const latest = activity.get(disk.name);
      return latest && totalIops(latest) > 0 ? { ...disk, latest } : [];
    })
    .toSorted((a, b) => totalIops(b.latest) - totalIops(a.latest))
    .slice(0, SHOWN);
  return (
    <Stack gap="sm">
      <Title order={2}>Busiest virtual disks</Title>
      {rows.length === 0 ? (
        <Text c="dimmed">All are idle.</Text>
      ) : (
        <DataTable label="Busiest virtual disks" rows={rows} columns={COLUMNS} rowKey={(row) => row.id} />
      )}
    </Stack>
  );
}
