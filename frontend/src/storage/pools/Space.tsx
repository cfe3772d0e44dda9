import { Progress, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatBytes } from '../../ui/format/size';
import type { Pool, PoolGroup } from './pools';

function Bar({ subject, share, children }: { subject: string; share: number; children: ReactNode }): ReactNode {
  return (
    <Stack gap={4} miw={140} maw={260}>
      <Progress size="sm" value={100 * share} aria-label={`Space used in ${subject}`} />
      <Text size="xs" c="dimmed">
        {children}
      </Text>
    </Stack>
  );
}

export function Space({ pool: { name, capacityBytes, freeBytes } }: { pool: Pool }): ReactNode {
  if (freeBytes == null) return formatBytes(capacityBytes);
  return (
    <Bar subject={name} share={1 - freeBytes / capacityBytes}>
      {formatBytes(freeBytes)} free of {formatBytes(capacityBytes)}
    </Bar>
  );
}

export function GroupSpace({ group: { id, capacityBytes, usedBytes } }: { group: PoolGroup }): ReactNode {
  if (usedBytes == null) return formatBytes(capacityBytes);
  return (
    <Bar subject={`group ${id}`} share={usedBytes / capacityBytes}>
      {formatBytes(usedBytes)} used of {formatBytes(capacityBytes)}
    </Bar>
  );
}
