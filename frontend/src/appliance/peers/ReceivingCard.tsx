import { Code, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { CreateTokenDialog } from '../../access/tokens/CreateTokenDialog';
import { useCertificate } from '../../api/queries';
import { VirtualDiskLink } from '../../storage/virtual-disks/VirtualDiskLink';
import { ActionButton } from '../../ui/actions';
import { type Column, DataTable } from '../../ui/DataTable';
import type { OpenDialog } from '../../ui/Dialog';
import { Facts } from '../../ui/Facts';
import { Loaded } from '../../ui/Loaded';
import { Section } from '../../ui/Page';
import { describeLag, describeSource, type Replica, useReplicas } from '../replication/replication';
import { Fingerprint } from './Fingerprint';

const COLUMNS: Column<Replica>[] = [
  { header: 'Replica', sort: (row) => row.virtualDisk, cell: (row) => <VirtualDiskLink name={row.virtualDisk} /> },
  { header: 'Source', sort: describeSource, cell: describeSource },
  { header: 'Lag', sort: (row) => row.lagSeconds ?? Infinity, cell: describeLag },
];

/** What another appliance needs to make this one its peer, and what such appliances keep here. */
export function ReceivingCard({ open }: { open: OpenDialog }): ReactNode {
  const replicas = useReplicas().data ?? [];
  const createToken = (
    <ActionButton
      variant="default"
      size="xs"
      onClick={() => open((close) => <CreateTokenDialog forPeer onClose={close} />)}
    >
      Create replication token
    </ActionButton>
  );
  return (
    <Section title="Receiving replicas" actions={createToken}>
      <Stack>
        <Text c="dimmed">
          To send replicas here, another Hotblock adds this one as its peer. It needs this console’s address and a
          replication token, and shows a fingerprint to compare with the one below.
          {location.protocol === 'http:' && (
            <>
              {' '}
              Another machine needs HTTPS, which Hotblock speaks when it is started with{' '}
              <Code style={{ whiteSpace: 'nowrap' }}>--http-bind</Code>.
            </>
          )}
        </Text>
        <Loaded query={useCertificate()}>
          {({ sha256 }) => <Facts facts={{ 'This appliance’s fingerprint': <Fingerprint sha256={sha256} /> }} />}
        </Loaded>
        {replicas.length > 0 && (
          <DataTable
            label="Replicas"
            rows={replicas}
            columns={COLUMNS}
            rowKey={(row) => row.virtualDisk}
            sortedBy="Replica"
            pageSize={10}
          />
        )}
      </Stack>
    </Section>
  );
}
