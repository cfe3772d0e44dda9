import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';

type Named = Pick<Schemas['Disk'], 'path' | 'kind' | 'model' | 'serial'> & { bay?: string | null };

/** A device goes by its path, and a file by its own name. */
export function diskName(disk: Named): string {
  return disk.kind === 'file' ? disk.path.slice(disk.path.lastIndexOf('/') + 1) : disk.path;
}

/** The name, and below it what tells this disk from its like. */
export function DiskName({ disk }: { disk: Named }): ReactNode {
  const folder = disk.path.slice(0, disk.path.lastIndexOf('/'));
  const detail = disk.kind === 'file' ? folder : [disk.model, disk.serial, disk.bay].filter(Boolean).join(' · ');
  return (
    <div style={{ overflowWrap: 'anywhere' }}>
      <Text fw={560}>{diskName(disk)}</Text>
      <Text size="xs" c="dimmed" lineClamp={1} title={detail}>
        {detail}
      </Text>
    </div>
  );
}
