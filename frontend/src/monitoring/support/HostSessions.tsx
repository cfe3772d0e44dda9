import { Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { PROTOCOL_NAMES } from '../../hosts/exports';
import { formatNumber, humanize } from '../../ui/format/text';
import { formatDateTime, formatDuration } from '../../ui/format/time';
import { Tag } from '../../ui/badges';
import { type Column, DataTable } from '../../ui/DataTable';
import { Loaded } from '../../ui/Loaded';

type HostEvent = Schemas['HostEvent'];

const SHOWN = 1000;
const TONES = { connected: 'good', disconnected: 'neutral', refused: 'bad' } as const;

function twoLines(first: string, second?: string | null): ReactNode {
  return (
    <div style={{ overflowWrap: 'anywhere' }}>
      <Text>{first}</Text>
      <Text size="xs" c="dimmed">
        {second}
      </Text>
    </div>
  );
}

function lasted({ time, connectedAt }: HostEvent): string {
  return connectedAt ? `After ${formatDuration((Date.parse(time) - Date.parse(connectedAt)) / 1000)}` : '';
}

const COLUMNS: Column<HostEvent>[] = [
  { header: 'Time', cell: ({ time }) => formatDateTime(time) },
  { header: 'Event', cell: ({ kind }) => <Tag tone={TONES[kind]}>{humanize(kind)}</Tag> },
  { header: 'Host', cell: ({ address, initiator }) => twoLines(address, initiator) },
  {
    header: 'Virtual disk',
    cell: ({ virtualDisk, snapshot, protocol }) =>
      twoLines(`${virtualDisk ?? '–'}${snapshot ? `@${snapshot}` : ''}`, PROTOCOL_NAMES[protocol]),
  },
  { header: 'Reason', cell: (event) => twoLines(event.reason ?? '–', lasted(event)) },
];

export function HostSessions(): ReactNode {
  const events = useQuery({
    queryKey: ['host-sessions'],
    queryFn: () => unwrap(api.GET('/host-sessions', { params: { query: { limit: SHOWN } } })),
  });
  return (
    <Loaded query={events}>
      {(rows) =>
        rows.length === 0 ? (
          <Text c="dimmed">No host has connected or been refused yet.</Text>
        ) : (
          <DataTable
            label="Host sessions"
            rows={rows}
            columns={COLUMNS}
            rowKey={({ id }) => String(id)}
            search={(row) =>
              [row.kind, row.protocol, row.address, row.initiator, row.virtualDisk, row.snapshot, row.reason].join(' ')
            }
            toolbar={
              rows.length === SHOWN && <Text c="dimmed">The newest {formatNumber(SHOWN)}; a bundle has more.</Text>
            }
            pageSize={15}
          />
        )
      }
    </Loaded>
  );
}
