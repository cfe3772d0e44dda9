import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import mark from './logo.svg';

export function Logo({ size = 26 }: { size?: number }): ReactNode {
  return (
    <Group gap={size * 0.4} wrap="nowrap">
      <img src={mark} alt="" width={size} height={size} />
      <Text component="span" fz={size * 0.72} fw={680} lts="-0.025em">
        Hotblock
      </Text>
    </Group>
  );
}
