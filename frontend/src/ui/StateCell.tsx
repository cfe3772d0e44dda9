import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { SimulatedBadge, StateBadge } from './badges';

interface Props {
  state: string;
  error?: string | null;
  simulated?: boolean;
}

/** A state with its reason, for a table. */
export function StateCell({ state, error, simulated }: Props): ReactNode {
  return (
    <>
      <Group gap={6}>
        <StateBadge state={state} />
        {simulated && <SimulatedBadge />}
      </Group>
      {error && (
        <Text size="xs" c="dimmed" mt={4} maw={320} style={{ overflowWrap: 'anywhere' }}>
          {error}
        </Text>
      )}
    </>
  );
}
