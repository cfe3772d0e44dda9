import { List, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { useDisks } from '../../api/queries';
import { disksWithIds } from '../../storage/disks/disks';
import { Notice } from '../../ui/Notice';
import type { Cache } from './queries';

/** SSDs that are sparse files, on a file system that has run full. */
export function MakeRoom({ ids }: { ids: string[] }): ReactNode {
  return (
    <>
      <Text>
        These SSDs are files, and the file system that holds them is full. Make room there, and they are taken back by
        themselves. They need no replacing.
      </Text>
      <List size="sm" style={{ overflowWrap: 'anywhere' }}>
        {disksWithIds(useDisks().data, ids).map(({ id, path }) => (
          <List.Item key={id}>{path}</List.Item>
        ))}
      </List>
    </>
  );
}

/** What is wrong with a cache that has lost no dirty data, and what that means for hosts' data. */
export function SsdTrouble({ disk, cache }: { disk: Schemas['VirtualDisk']; cache: Cache }): ReactNode {
  if (!cache.error || cache.hasLoss) return null;
  if (cache.failedDisks.length === 0 || disk.state === 'offline') {
    return <Notice tone={cache.state === 'offline' ? 'bad' : 'warning'}>{cache.error}</Notice>;
  }
  return (
    <Notice tone="warning" title="The data is safe">
      <Stack gap="xs">
        <Text>
          {cache.dirtyBytes === 0
            ? 'The hard disks have all of it, and hosts go on working. Reads are slower until the cache is whole again.'
            : 'What the hard disks lack is on the SSDs that still work, and is being written back. Hosts go on working.'}
        </Text>
        {cache.fullDisks.length > 0 ? <MakeRoom ids={cache.fullDisks} /> : <Text c="dimmed">{cache.error}</Text>}
      </Stack>
    </Notice>
  );
}
