import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Notice } from '../../ui/Notice';
import { useSsdWarnings } from './health';

/** What speaks against the chosen SSDs, for a dialog that has no preview to say so. */
export function SsdWarnings({ disks, mirror }: { disks: string[]; mirror: boolean }): ReactNode {
  return useSsdWarnings(disks, mirror).map(({ detail }) => (
    <Notice key={detail} tone="warning">
      {detail}
    </Notice>
  ));
}

/** In a word or two, beside an SSD that might be chosen. */
export function SsdCaution({ id }: { id: string }): ReactNode {
  const own = useSsdWarnings().filter(({ disks }) => disks.includes(id));
  const words = new Set(own.map(({ code }) => (code === 'low-endurance' ? 'Low endurance' : 'Health warning')));
  return (
    words.size > 0 && (
      <Text size="xs" c="var(--hb-warning)" title={own.map(({ detail }) => detail).join(' ')}>
        {[...words].join(' · ')}
      </Text>
    )
  );
}
