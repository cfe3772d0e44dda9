import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../api/client';
import { formatDateTime } from '../ui/format/time';
import { Tag } from '../ui/badges';
import { type Column, DataTable } from '../ui/DataTable';
import { Loaded } from '../ui/Loaded';
import { Section } from '../ui/Page';
import { accessText, PROTOCOL_NAMES, useConnections } from './exports';

type Connection = Schemas['HostConnection'];

const endpoint = ({ address, port }: Connection): string =>
  `${address.includes(':') ? `[${address}]` : address}:${port}`;

const wrapping = (text?: string | null): ReactNode => <Text style={{ overflowWrap: 'anywhere' }}>{text ?? '–'}</Text>;

const COLUMNS: Column<Connection>[] = [
  {
    header: 'Protocol',
    cell: ({ protocol, snapshot }) => `${PROTOCOL_NAMES[protocol]}${snapshot ? `, snapshot ${snapshot}` : ''}`,
  },
  { header: 'Initiator', cell: ({ initiator }) => wrapping(initiator) },
  { header: 'Address', cell: endpoint },
  { header: 'Portal', cell: ({ portal }) => portal, wideOnly: true },
  { header: 'CHAP user', cell: ({ chapUser }) => wrapping(chapUser) },
  { header: 'Encrypted', cell: ({ encrypted }) => (encrypted ? 'Yes' : 'No') },
  { header: 'Access', cell: accessText, wideOnly: true },
  {
    header: 'Since',
    cell: ({ connectedAt, stalledSince, waitingSince }) => (
      <Group gap={6}>
        {formatDateTime(connectedAt)}
        {stalledSince && <Tag tone="warning">Not responding</Tag>}
        {waitingSince && !stalledSince && <Tag tone="info">Waiting for memory</Tag>}
      </Group>
    ),
  },
];

export function HostsCard({ name }: { name: string }): ReactNode {
  return (
    <Section title="Connected hosts">
      <Loaded query={useConnections(name)}>
        {(connections) =>
          connections.length === 0 ? (
            <Text c="dimmed">No host is connected.</Text>
          ) : (
            <DataTable
              label="Connections"
              rows={connections}
              columns={COLUMNS}
              rowKey={(row) => `${endpoint(row)} ${row.portal}`}
              pageSize={10}
            />
          )
        }
      </Loaded>
    </Section>
  );
}
