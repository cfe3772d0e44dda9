import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../api/client';
import { ActionButton } from '../ui/actions';
import type { OpenDialog } from '../ui/Dialog';
import { Notice } from '../ui/Notice';
import { useConnections, useExportOf } from './exports';
import { hostsText } from './hosts';
import { UnexportDialog } from './UnexportDialog';

type Connection = Schemas['HostConnection'];

/** The sessions on a virtual disk itself, without those that read its snapshots. */
export function useAttachedHosts(name: string): Connection[] {
  return useConnections(name).data?.filter(({ snapshot }) => !snapshot) ?? [];
}

/** For a dialog that changes a virtual disk's data, which hosts must not have attached. */
export function InUseNotice({ name, hosts, open }: { name: string; hosts: Connection[]; open: OpenDialog }): ReactNode {
  const exported = useExportOf(name).data?.[0];
  if (hosts.length === 0) return null;
  return (
    <Notice tone="warning" title={`It is in use by ${hostsText(hosts)}`}>
      <Stack gap="xs" align="flex-start">
        <Text>Unmount and detach it there first, or stop exporting it.</Text>
        {exported && (
          <ActionButton
            variant="default"
            size="xs"
            onClick={() => open((close) => <UnexportDialog exported={exported} onClose={close} />)}
          >
            Stop exporting
          </ActionButton>
        )}
      </Stack>
    </Notice>
  );
}
