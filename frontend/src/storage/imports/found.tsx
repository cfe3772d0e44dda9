import { Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { ioTypeLabel } from '../../caching/cache/ioTypes';
import { Tag } from '../../ui/badges';
import type { FoundCache, FoundPool } from './imports';

export function FoundDisks({ disks }: { disks: FoundPool['disks'] }): ReactNode {
  return disks.map(({ id, path }) => (
    <Text key={id} c={path ? undefined : 'var(--hb-bad)'} style={{ overflowWrap: 'anywhere' }}>
      {path ?? `Not found: the disk with the ID ${id}`}
    </Text>
  ));
}

export function FoundCacheFacts({ cache }: { cache?: FoundCache | null }): ReactNode {
  if (!cache) return <Text c="dimmed">None</Text>;
  const stranded = cache.mayBeDirty && cache.disks.some((disk) => !disk.path);
  return (
    <Stack gap={4}>
      <Group gap={6}>
        <Tag tone="hot">{ioTypeLabel(cache.ioType)}</Tag>
        <Tag>{cache.mode === 'write-back' ? 'Write-back' : 'Write-through'}</Tag>
        {cache.mayBeDirty && <Tag tone="warning">May hold dirty data</Tag>}
      </Group>
      <FoundDisks disks={cache.disks} />
      {stranded && (
        <Text c="var(--hb-warning)">Connect its SSDs first. Without its dirty data, a virtual disk stays offline.</Text>
      )}
    </Stack>
  );
}
