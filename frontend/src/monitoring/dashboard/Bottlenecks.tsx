import { Group, Stack, Text, Title } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { VirtualDiskLink } from '../../storage/virtual-disks/VirtualDiskLink';
import { Tag } from '../../ui/badges';
import { type Column, DataTable } from '../../ui/DataTable';
import { LIVE_REFRESH_MS } from '../charts/activity';
import { formatIops, formatLatency } from '../charts/figures';
import { verdict } from './verdict';

const SHOWN = 3;

const COLUMNS: Column<Schemas['BottleneckParty']>[] = [
  {
    header: 'Name',
    cell: ({ virtualDisk, crowding }) => (
      <Group gap="xs">
        <VirtualDiskLink name={virtualDisk} />
        {crowding && <Tag tone="warning">Crowding</Tag>}
      </Group>
    ),
  },
  { header: 'Share', align: 'right', cell: ({ share }) => (share == null ? '' : `${Math.round(100 * share)}%`) },
  { header: 'IOPS', align: 'right', cell: (party) => formatIops(party.requestsPerSecond) },
  { header: 'Requests waiting', align: 'right', cell: (party) => party.waiting.toFixed(1) },
  { header: 'Wait', align: 'right', cell: (party) => formatLatency(party.waitMicros) },
];

/** Nothing while no virtual disk waits for another, or for a limit. */
export function Bottlenecks(): ReactNode {
  const { data } = useQuery({
    queryKey: ['bottlenecks'],
    queryFn: () => unwrap(api.GET('/bottlenecks')),
    refetchInterval: LIVE_REFRESH_MS,
  });
  if (!data?.length) return null;
  return (
    <Stack gap="sm">
      <Title order={2}>Who is waiting</Title>
      {data.slice(0, SHOWN).map((bottleneck) => (
        <Stack gap="xs" key={`${bottleneck.kind} ${bottleneck.name}`}>
          <Text>{verdict(bottleneck)}</Text>
          <DataTable
            label={`Waiting for ${bottleneck.kind} ${bottleneck.name ?? ''}`}
            rows={bottleneck.virtualDisks}
            columns={COLUMNS}
            rowKey={(party) => party.virtualDisk}
            pageSize={5}
          />
        </Stack>
      ))}
    </Stack>
  );
}
