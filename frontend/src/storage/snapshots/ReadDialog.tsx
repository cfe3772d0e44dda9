import { Button, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { snapshotSteps } from '../../hosts/attach/nbd';
import { StepList } from '../../hosts/attach/Ways';
import { ExportDialog } from '../../hosts/ExportDialog';
import { allowText, type Export } from '../../hosts/exports';
import type { Schemas } from '../../api/client';
import { ActionButton } from '../../ui/actions';
import { Dialog, type OpenDialog } from '../../ui/Dialog';
import { Notice } from '../../ui/Notice';
import { SnapshotCaveat } from './SnapshotCaveat';
import type { Snapshot } from './snapshots';

interface Props {
  disk: Schemas['VirtualDisk'];
  snapshot: Snapshot;
  exported?: Export;
  open: OpenDialog;
  onClose: () => void;
}

export function ReadDialog({ disk, snapshot, exported, open, onClose }: Props): ReactNode {
  const steps = exported ? snapshotSteps(exported, snapshot.name) : [];
  const edit = (): void => open((close) => <ExportDialog subject={exported ?? disk} onClose={close} />);
  return (
    <Dialog title={`Read ${snapshot.name} over NBD`} size={680} onClose={onClose}>
      <Stack>
        <SnapshotCaveat snapshot={snapshot} />
        {exported && steps.length > 0 ? (
          <>
            <Text c="dimmed">
              The export of {disk.name} serves it read-only, to the same hosts: {allowText(exported)}.
              {exported.requireTls && ' They need the certificate first, as Attach it shows under NBD over TLS.'}
            </Text>
            <StepList steps={steps} />
          </>
        ) : (
          <Notice tone="info">
            <Stack gap="xs" align="flex-start">
              <Text>
                Snapshots are served with their virtual disk, and {disk.name} is not exported over NBD. For an iSCSI
                host, clone the snapshot and export the clone.
              </Text>
              <ActionButton variant="default" size="xs" onClick={edit}>
                {exported ? 'Edit export' : 'Export'}
              </ActionButton>
            </Stack>
          </Notice>
        )}
        <Group justify="flex-end">
          <Button onClick={onClose}>Done</Button>
        </Group>
      </Stack>
    </Dialog>
  );
}
