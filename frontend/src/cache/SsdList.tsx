import { Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../api/client';
import { useDisks } from '../api/queries';
import { diskName } from '../disks/DiskName';
import { ActionButton } from '../ui/actions';
import { StateBadge } from '../ui/badges';
import type { OpenDialog } from '../ui/Dialog';
import type { Cache } from './queries';
import { SetCachingDialog } from './SetCachingDialog';

interface Props {
  disk: Schemas['VirtualDisk'];
  cache: Cache;
  open: OpenDialog;
}

/** A cache's SSDs, in their pairs if it is mirrored. */
export function SsdList({ disk, cache, open }: Props): ReactNode {
  const disks = useDisks().data;

  function line(id: string): ReactNode {
    const ssd = disks?.find((candidate) => candidate.id === id);
    if (!ssd) return null;
    return (
      <Group key={id} gap="xs" wrap="nowrap">
        <Text flex={1} title={ssd.path} style={{ overflowWrap: 'anywhere' }}>
          {diskName(ssd)}
        </Text>
        <StateBadge state={ssd.state} />
        <ActionButton
          variant="default"
          size="compact-xs"
          aria-label={`Replace ${diskName(ssd)}`}
          disabledReason={disk.state === 'offline' && 'The virtual disk is offline.'}
          onClick={() => open((close) => <SetCachingDialog disk={disk} replacing={id} onClose={close} />)}
        >
          Replace
        </ActionButton>
      </Group>
    );
  }

  const sets = cache.mirror ? cache.groups : [cache.disks];
  return sets.map((ids, index) => {
    const title = cache.mirror ? `Mirror pair ${index + 1}` : 'SSDs';
    return (
      <Stack key={title} role="group" aria-label={title} gap={6}>
        <Text size="xs" c="dimmed">
          {title}
        </Text>
        {ids.map(line)}
      </Stack>
    );
  });
}
