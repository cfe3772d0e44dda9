import { Checkbox, List, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useMatch, useNavigate } from 'react-router';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { hasCode } from '../../api/problem';
import { fetchConnections } from '../../hosts/exports';
import { hostsText } from '../../hosts/hosts';
import { useReplication } from '../../appliance/replication/replication';
import { formatBytes } from '../../ui/format/size';
import { count, someOf } from '../../ui/format/text';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';
import { SnapshotNames } from '../snapshots/SnapshotNames';

interface Props {
  disk: Schemas['VirtualDisk'];
  exported: boolean;
  onClose: () => void;
}

export function DeleteDialog({ disk, exported, onClose }: Props): ReactNode {
  const { name, pool, cache, snapshots, clones } = disk;
  const replication = useReplication(name);
  const navigate = useNavigate();
  const onItsPage = useMatch('/virtual-disks/:name') !== null;
  const [deleting, setDeleting] = useState(false);
  const [heldBack, setHeldBack] = useState(!!cache?.hasLoss || !!cache?.dirtyBytes);
  const [discardDirtyData, setDiscardDirtyData] = useState(false);
  const mayDiscard = !pool && disk.state !== 'online' && heldBack;
  const { data: connections = [] } = useQuery({
    queryKey: ['connections', name],
    queryFn: () => fetchConnections(name),
    enabled: !deleting,
  });

  async function remove(): Promise<void> {
    setDeleting(true);
    const params = {
      path: { name },
      header: unchanged(disk),
      query: discardDirtyData ? { discardDirtyData } : undefined,
    };
    await unwrap(api.DELETE('/virtual-disks/{name}', { params })).catch((error: unknown) => {
      setDeleting(false);
      if (hasCode(error, 'cache-dirty') || hasCode(error, 'dirty-data-unreachable')) setHeldBack(true);
      throw error;
    });
    notifyDone(`${name} is deleted.`);
    // At once, so that its page asks for nothing more.
    if (onItsPage) await navigate('/virtual-disks', { replace: true, flushSync: true });
  }

  return (
    <DestructiveDialog
      title={`Delete ${name}`}
      confirmLabel="Delete"
      typeToConfirm={pool || discardDirtyData ? name : undefined}
      onConfirm={remove}
      onClose={onClose}
    >
      <Text fw={600}>
        {pool
          ? `All data on ${name} is lost for good.`
          : `The ${disk.rbd ? 'Ceph image is unlocked and' : 'adopted disk is'} given back ${discardDirtyData ? 'without its newest writes' : 'with its data'}.`}
      </Text>
      <List size="sm" spacing={4}>
        {pool && (
          <List.Item>
            {disk.thin ? 'The space that it uses goes' : `Its ${formatBytes(disk.sizeBytes)} go`} back to the pool{' '}
            {pool}
            {clones.length > 0 && ', but for what its clones need'}.
          </List.Item>
        )}
        {!!snapshots && (
          <List.Item>
            Its {snapshots === 1 ? 'snapshot is' : `${count(snapshots, 'snapshot')} are`} deleted too
            <SnapshotNames name={name} />
          </List.Item>
        )}
        {clones.length > 0 && <List.Item>Its clones stay whole: {someOf(clones)}.</List.Item>}
        {replication && <List.Item>Its replication ends. The replica stays on {replication.peer}.</List.Item>}
        {disk.readOnly && <List.Item>It is a replica. Stop its replication at the source too.</List.Item>}
        {cache && <List.Item>Its cache is removed, which frees {count(cache.disks.length, 'SSD')}.</List.Item>}
        {exported && <List.Item>Its export is removed.</List.Item>}
        <List.Item>Its charts are forgotten.</List.Item>
      </List>
      {!pool && !!cache?.dirtyBytes && !cache.hasLoss && (
        <Notice tone="warning">
          {formatBytes(cache.dirtyBytes)} of its data is still only on the SSDs. Turn SSD caching off first, which
          writes it back.
        </Notice>
      )}
      {!pool && cache?.hasLoss && (
        <Notice tone="warning">
          Some of its data is out of reach on the SSDs. Put them back, or accept the loss on its page, first.
        </Notice>
      )}
      {mayDiscard && (
        <Notice tone="warning" title="If its dirty data cannot be saved">
          <Stack gap="xs">
            <Text>
              You can delete it all the same. Writes that hosts were told are safe will be missing from the adopted
              disk, which can ruin a file system or a database.
            </Text>
            <Checkbox
              color="red"
              label="Discard the dirty data for good"
              checked={discardDirtyData}
              onChange={(event) => setDiscardDirtyData(event.currentTarget.checked)}
            />
          </Stack>
        </Notice>
      )}
      {connections.length > 0 && (
        <Notice tone="warning">
          It cannot be deleted while in use by {hostsText(connections)}. Detach it there, or stop exporting it.
        </Notice>
      )}
    </DestructiveDialog>
  );
}
