import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Preview } from './queries';

const HEADLINES: Record<string, string> = {
  'license-required': 'It needs a licence.',
  'cache-limit-exceeded': 'It is over the system’s limit.',
  'not-enough-memory': 'It needs more RAM than there is.',
  'disk-not-blank': 'Confirm the erasing, or choose other SSDs.',
  'exclusive-required': 'Declare the disk exclusive, or choose write-through.',
};

const COSTS: Record<string, string> = {
  'drains-first': 'Dirty data is written back first.',
  'cache-emptied': 'The cache will start cold.',
};

/** Beside OK: why it is disabled, or what it costs. The details may be scrolled out of view. */
export function Verdict({ preview, mayMirror }: { preview: Preview; mayMirror: boolean }): ReactNode {
  const [refusal] = preview.refusals;
  if (refusal) {
    return (
      <Text c="dimmed" lineClamp={2}>
        {refusal.field === 'mirror'
          ? `${mayMirror ? 'Mirror the SSDs' : 'Choose write-through'}, or accept the risk.`
          : (HEADLINES[refusal.code] ?? refusal.detail)}
      </Text>
    );
  }
  const costs = preview.warnings.flatMap(({ code }) => COSTS[code] ?? []);
  return costs.length > 0 && <Text c="var(--hb-warning)">{costs.join(' ')}</Text>;
}
