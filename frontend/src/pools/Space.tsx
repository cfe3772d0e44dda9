import { Progress, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatBytes } from '../format/size';
import type { Pool } from './pools';

export function Space({ pool: { name, capacityBytes, freeBytes } }: { pool: Pool }): ReactNode {
  if (freeBytes == null) return formatBytes(capacityBytes);
  return (
    <Stack gap={4} miw={140} maw={260}>
      <Progress size="sm" value={100 * (1 - freeBytes / capacityBytes)} aria-label={`Space used in ${name}`} />
      <Text size="xs" c="dimmed">
        {formatBytes(freeBytes)} free of {formatBytes(capacityBytes)}
      </Text>
    </Stack>
  );
}
