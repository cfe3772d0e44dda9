import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, unwrap } from '../api/client';
import { DestructiveDialog } from '../ui/DestructiveDialog';
import { Notice } from '../ui/Notice';
import { notifyDone } from '../ui/notify';
import { useConnections } from './exports';
import { hostsText } from './hosts';

export function UnexportDialog({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const connections = useConnections(name).data ?? [];
  return (
    <DestructiveDialog
      title={`Stop exporting ${name}`}
      confirmLabel="Stop exporting"
      onConfirm={async () => {
        await unwrap(api.DELETE('/virtual-disks/{name}/export', { params: { path: { name } } }));
        notifyDone(`${name} is no longer exported.`);
      }}
      onClose={onClose}
    >
      <Text>
        No host will be able to use {name}, and its allowed hosts and CHAP secrets are forgotten. Its data stays.
      </Text>
      {connections.length > 0 && (
        <Notice tone="warning">
          This disconnects {hostsText(connections)}. What a host has not yet written to the disk is lost.
        </Notice>
      )}
    </DestructiveDialog>
  );
}
