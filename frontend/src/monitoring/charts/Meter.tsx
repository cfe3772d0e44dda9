import { Progress, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';

interface Props {
  label: string;
  /** The figure in words, such as "3 of 8 SSDs". */
  value: string;
  /** From 0 to 1. More is over a limit, and turns it red. Without one there is no bar. */
  share?: number;
  color?: string;
  note?: ReactNode;
}

/** A figure, and how much of its whole it is. */
export function Meter({ label, value, share, color, note }: Props): ReactNode {
  const over = share !== undefined && share > 1;
  return (
    <Stack role="group" aria-label={label} gap={4}>
      <Text size="xs" c="dimmed">
        {label}
      </Text>
      <Text fz="md" fw={620} lh={1.2} c={over ? 'var(--hb-bad)' : undefined}>
        {value}
      </Text>
      {share !== undefined && (
        <Progress
          aria-hidden
          size={6}
          mt={2}
          bg="var(--hb-line)"
          value={100 * Math.min(share || 0, 1)}
          color={over ? 'red' : color}
        />
      )}
      {note && (
        <Text size="xs" c="dimmed">
          {note}
        </Text>
      )}
    </Stack>
  );
}
