import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Preview } from './queries';

const HEADLINES: Record<string, string> = {
  'license-required': 'It needs a licence.',
  'cache-limit-exceeded': 'It is over the system’s limit.',
  'not-enough-memory': 'It needs more RAM than there is.',
  'disk-not-blank': 'Confirm the erasing, or choose other SSDs.',
};

/** Beside OK: why it is disabled, or that it costs the cache's content. The details may be scrolled out of view. */
export function Verdict({ preview }: { preview: Preview }): ReactNode {
  const [refusal] = preview.refusals;
  if (refusal) {
    return (
      <Text c="dimmed" lineClamp={2}>
        {HEADLINES[refusal.code] ?? refusal.detail}
      </Text>
    );
  }
  const emptied = preview.warnings.some((warning) => warning.code === 'cache-emptied');
  return emptied && <Text c="var(--hb-warning)">The cache will start cold.</Text>;
}
