import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../api/client';
import { formatDateTime } from '../format/time';
import { type Column, DataTable } from '../ui/DataTable';
import { Loaded } from '../ui/Loaded';
import { Section } from '../ui/Page';
import { accessText, useConnections } from './exports';

type Connection = Schemas['HostConnection'];

const endpoint = ({ address, port }: Connection): string =>
  `${address.includes(':') ? `[${address}]` : address}:${port}`;

const COLUMNS: Column<Connection>[] = [
  { header: 'Host', cell: endpoint },
  { header: 'Protocol', cell: ({ protocol }) => ({ nbd: 'NBD', iscsi: 'iSCSI' })[protocol] },
  { header: 'Access', cell: accessText },
  { header: 'Since', cell: ({ connectedAt }) => formatDateTime(connectedAt) },
];

export function HostsCard({ name }: { name: string }): ReactNode {
  return (
    <Section title="Connected hosts">
      <Loaded query={useConnections(name)}>
        {(connections) =>
          connections.length === 0 ? (
            <Text c="dimmed">No host is connected.</Text>
          ) : (
            <DataTable label="Connections" rows={connections} columns={COLUMNS} rowKey={endpoint} pageSize={5} />
          )
        }
      </Loaded>
    </Section>
  );
}
