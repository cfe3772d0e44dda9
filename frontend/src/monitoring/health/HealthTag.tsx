import type { ReactNode } from 'react';
import { humanize } from '../../ui/format/text';
import { Tag, type Tone } from '../../ui/badges';
import type { Health } from './health';

const TONES: Record<Health['status'], Tone> = { good: 'good', warning: 'warning', failing: 'bad', unknown: 'neutral' };

export function HealthTag({ health, prefix = '' }: { health: Health; prefix?: string }): ReactNode {
  return <Tag tone={TONES[health.status]}>{humanize(prefix + health.status)}</Tag>;
}
