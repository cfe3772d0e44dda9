import { List, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { useConnections } from '../../hosts/exports';
import { hostsText } from '../../hosts/hosts';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import { formatBytes } from '../../ui/format/size';
import { someOf } from '../../ui/format/text';
import { formatDateTime } from '../../ui/format/time';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';
import { paramsOf, type Snapshot } from './snapshots';

interface Props {
  snapshot: Snapshot;
  /** The peer whose replica has this one as its newest. */
  onPeer?: string;
  onClose: () => void;
}

export function DeleteSnapshotDialog({ snapshot, onPeer, onClose }: Props): ReactNode {
  const { name, virtualDisk, createdAt, uniqueBytes, clones } = snapshot;
  const readers = useConnections(virtualDisk).data?.filter((connection) => connection.snapshot === name) ?? [];

  async function remove(): Promise<void> {
    await unwrap(api.DELETE('/virtual-disks/{name}/snapshots/{snapshot}', { params: paramsOf(snapshot) }));
    notifyDone(`The snapshot ${name} is deleted.`);
  }

  return (
    <DestructiveDialog title={`Delete snapshot ${name}`} confirmLabel="Delete" onConfirm={remove} onClose={onClose}>
      <Text fw={600}>
        {virtualDisk} can no longer be restored to {formatDateTime(createdAt)}.
      </Text>
      <List size="sm" spacing={4}>
        <List.Item>{virtualDisk} and its other snapshots stay as they are.</List.Item>
        <List.Item>
          {clones.length > 0
            ? `Its clones stay whole, and keep the space that they need of it: ${someOf(clones)}.`
            : uniqueBytes > 0
              ? `Up to ${formatBytes(uniqueBytes)} comes free, in the background.`
              : 'No space comes free, since it shares all its data.'}
        </List.Item>
      </List>
      {onPeer && (
        <Notice tone="warning">
          The next replication to {onPeer} builds on it. Without it, everything may have to be sent again. A run
          replaces it by itself.
        </Notice>
      )}
      {readers.length > 0 && (
        <Notice tone="warning">It is being read by {hostsText(readers)}, whose reads will fail.</Notice>
      )}
    </DestructiveDialog>
  );
}
