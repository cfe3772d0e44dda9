import { Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useDisks } from '../../api/queries';
import { diskName } from '../../storage/disks/DiskName';
import { disksWithIds } from '../../storage/disks/disks';
import { ActionButton } from '../../ui/actions';
import { StateBadge } from '../../ui/badges';

interface Props {
  title: string;
  ids: string[];
  onReplace?: (id: string) => void;
  /** Why none can be replaced now. */
  disabledReason?: string | false;
}

export function SsdList({ title, ids, onReplace, disabledReason }: Props): ReactNode {
  const ssds = disksWithIds(useDisks().data, ids);
  return (
    <Stack role="group" aria-label={title} gap={6}>
      <Text size="xs" c="dimmed">
        {title}
      </Text>
      {ssds.map((ssd) => (
        <Group key={ssd.id} gap="xs" wrap="nowrap">
          <Text flex={1} title={ssd.path} style={{ overflowWrap: 'anywhere' }}>
            {diskName(ssd)}
          </Text>
          <StateBadge state={ssd.state} />
          {onReplace && (
            <ActionButton
              variant="default"
              size="compact-xs"
              aria-label={`Replace ${diskName(ssd)}`}
              disabledReason={disabledReason}
              onClick={() => onReplace(ssd.id)}
            >
              Replace
            </ActionButton>
          )}
        </Group>
      ))}
    </Stack>
  );
}
