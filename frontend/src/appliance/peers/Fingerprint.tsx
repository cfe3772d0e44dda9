import { Text } from '@mantine/core';
import type { ReactNode } from 'react';

const HALF_CHARS = 48;

/** In the same two lines wherever it stands, so that two screens are easy to compare. */
export function Fingerprint({ sha256 }: { sha256: string }): ReactNode {
  return (
    <Text ff="monospace" size="xs" style={{ overflowWrap: 'anywhere' }}>
      {sha256.slice(0, HALF_CHARS)}
      <br />
      {sha256.slice(HALF_CHARS)}
    </Text>
  );
}
