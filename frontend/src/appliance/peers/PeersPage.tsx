import { Text } from '@mantine/core';
import { ArrowLeftRight, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { VirtualDiskLink } from '../../storage/virtual-disks/VirtualDiskLink';
import { type Action, ActionButton, ActionsMenu } from '../../ui/actions';
import { type Column, DataTable } from '../../ui/DataTable';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import { useDialog } from '../../ui/Dialog';
import { EmptyState } from '../../ui/EmptyState';
import { count, someOf } from '../../ui/format/text';
import { Loaded } from '../../ui/Loaded';
import { NextStep } from '../../ui/NextStep';
import { notifyDone } from '../../ui/notify';
import { Page, Section } from '../../ui/Page';
import { StateCell } from '../../ui/StateCell';
import { useAction } from '../../ui/useAction';
import { describeLag, type Replication, shownState, useReplications } from '../replication/replication';
import { Fingerprint } from './Fingerprint';
import { PeerDialog } from './PeerDialog';
import { fetchPeerPools, type Peer, usePeers } from './peers';
import { ReceivingCard } from './ReceivingCard';

const COLUMNS: Column<Peer>[] = [
  { header: 'Name', sort: (peer) => peer.name, cell: (peer) => <Text fw={560}>{peer.name}</Text> },
  { header: 'Address', sort: (peer) => peer.url, cell: (peer) => peer.url },
  {
    header: 'Pinned certificate',
    wideOnly: true,
    cell: ({ fingerprint }) =>
      fingerprint ? <Fingerprint sha256={fingerprint} /> : <Text c="dimmed">None: it is on this machine</Text>,
  },
];

const SENT_COLUMNS: Column<Replication>[] = [
  { header: 'Virtual disk', sort: (row) => row.virtualDisk, cell: (row) => <VirtualDiskLink name={row.virtualDisk} /> },
  { header: 'Peer', sort: (row) => row.peer, cell: (row) => row.peer },
  { header: 'State', sort: shownState, cell: (row) => <StateCell state={shownState(row)} error={row.error?.detail} /> },
  { header: 'Lag', sort: (row) => row.lagSeconds, cell: describeLag },
];

function RemoveDialog({ peer, onClose }: { peer: Peer; onClose: () => void }): ReactNode {
  const params = { path: { name: peer.name }, header: unchanged(peer) };
  return (
    <DestructiveDialog
      title={`Remove peer ${peer.name}`}
      confirmLabel="Remove"
      onConfirm={() => unwrap(api.DELETE('/peers/{name}', { params }))}
      onClose={onClose}
    >
      <Text>
        Its address and token are forgotten here. The replicas on it stay, and the token works until it is revoked
        there.
      </Text>
    </DestructiveDialog>
  );
}

export function PeersPage(): ReactNode {
  const peers = usePeers();
  const sent = useReplications().data;
  const { dialog, open } = useDialog();
  const test = useAction({
    mutationFn: fetchPeerPools,
    onSuccess: (pools, { name }) => notifyDone(`${name} answers, and has ${count(pools.length, 'pool')} online.`),
  });

  const actions = (peer: Peer): Action[] => [
    { label: 'Test', onClick: () => test.mutate(peer) },
    { label: 'Change', onClick: () => open((close) => <PeerDialog peer={peer} onClose={close} />) },
    {
      label: 'Remove',
      danger: true,
      disabledReason: peer.virtualDisks.length > 0 && `Stop replicating ${someOf(peer.virtualDisks, 3)} first.`,
      onClick: () => open((close) => <RemoveDialog peer={peer} onClose={close} />),
    },
  ];
  const menu: Column<Peer> = {
    header: 'Actions',
    control: true,
    cell: (peer) => <ActionsMenu subject={peer.name} actions={actions(peer)} />,
  };
  const add = (
    <ActionButton leftSection={<Plus size={16} />} onClick={() => open((close) => <PeerDialog onClose={close} />)}>
      Add peer
    </ActionButton>
  );

  return (
    <Page
      title="Peers"
      description="Other Hotblock appliances, which keep replicas of virtual disks."
      actions={!!peers.data?.length && add}
    >
      <Loaded query={peers}>
        {(rows) =>
          rows.length === 0 ? (
            <EmptyState icon={ArrowLeftRight} title="No peers yet" action={add}>
              A replica on a second appliance outlives the loss of this one. Create a replication token there first.
            </EmptyState>
          ) : (
            <>
              {sent?.length === 0 && (
                <NextStep to="/virtual-disks" label="Go to Virtual Disks">
                  Next, open a virtual disk, and press Replicate above its snapshots.
                </NextStep>
              )}
              <DataTable
                label="Peers"
                rows={rows}
                columns={[...COLUMNS, menu]}
                rowKey={(row) => row.name}
                sortedBy="Name"
              />
            </>
          )
        }
      </Loaded>
      {!!sent?.length && (
        <Section title="Sending replicas">
          <DataTable
            label="Replicated virtual disks"
            rows={sent}
            columns={SENT_COLUMNS}
            rowKey={(row) => row.virtualDisk}
            sortedBy="Virtual disk"
            pageSize={10}
          />
        </Section>
      )}
      <ReceivingCard open={open} />
      {dialog}
    </Page>
  );
}
