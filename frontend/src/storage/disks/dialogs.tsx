import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { formatBytes } from '../../ui/format/size';
import { count, formatNumber, humanize } from '../../ui/format/text';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import { Dialog } from '../../ui/Dialog';
import { Facts } from '../../ui/Facts';
import { Notice } from '../../ui/Notice';
import { StateCell } from '../../ui/StateCell';
import { diskName } from './DiskName';
import { describeClearing, describeUse, type Disk, MEDIA_LABELS } from './disks';

interface Props {
  disk: Disk;
  onClose: () => void;
}

export function DiskDetailsDialog({ disk, onClose }: Props): ReactNode {
  return (
    <Dialog title={diskName(disk)} size={560} onClose={onClose}>
      <Facts
        facts={{
          Path: disk.path,
          State: <StateCell {...disk} />,
          Kind: `${humanize(disk.kind)}, ${MEDIA_LABELS[disk.media]}`,
          Size: `${formatBytes(disk.sizeBytes)} (${count(disk.sizeBytes, 'byte')})`,
          Sector: count(disk.sectorBytes, 'byte'),
          Model: disk.model,
          Serial: disk.serial,
          Bay: disk.bay,
          'Hardware ID': disk.hardwareId,
          Use: disk.usedBy ? describeUse(disk.usedBy) : 'Unused',
          Content: describeClearing(disk) ?? disk.content.description,
          'I/O errors': formatNumber(disk.errorCount),
          ID: disk.id,
        }}
      />
    </Dialog>
  );
}

export function UnregisterDiskDialog({ disk, onClose }: Props): ReactNode {
  return (
    <DestructiveDialog
      title={`Unregister ${diskName(disk)}`}
      confirmLabel="Unregister"
      onConfirm={() =>
        unwrap(api.DELETE('/disks/{id}', { params: { path: { id: disk.id }, header: unchanged(disk) } }))
      }
      onClose={onClose}
    >
      <Text>
        Hotblock forgets this disk and its media setting. The data on it stays, and you can register it again.
      </Text>
      {disk.clearing?.error && <Notice tone="warning">{describeClearing(disk)}</Notice>}
    </DestructiveDialog>
  );
}
