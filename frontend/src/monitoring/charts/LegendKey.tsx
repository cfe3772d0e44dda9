import { Box, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';

/** One colour, or a scale of them, and what it means. */
export function LegendKey({ colors, label }: { colors: string[]; label: string }): ReactNode {
  return (
    <Group gap={6} wrap="nowrap">
      <Group gap={2} wrap="nowrap">
        {colors.map((color) => (
          <Box key={color} w={10} h={10} bdrs={3} bg={color} />
        ))}
      </Group>
      <Text size="xs" c="dimmed">
        {label}
      </Text>
    </Group>
  );
}
