import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, unwrap } from '../api/client';
import { unchanged } from '../api/conditions';
import { DestructiveDialog } from '../ui/DestructiveDialog';
import { Notice } from '../ui/Notice';
import { notifyDone } from '../ui/notify';
import { type Export, useConnections } from './exports';
import { hostsText } from './hosts';

export function UnexportDialog({ exported, onClose }: { exported: Export; onClose: () => void }): ReactNode {
  const name = exported.virtualDisk;
  const connections = useConnections(name).data ?? [];
  return (
    <DestructiveDialog
      title={`Stop exporting ${name}`}
      confirmLabel="Stop exporting"
      onConfirm={async () => {
        await unwrap(
          api.DELETE('/virtual-disks/{name}/export', { params: { path: { name }, header: unchanged(exported) } }),
        );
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
