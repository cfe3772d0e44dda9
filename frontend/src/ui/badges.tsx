import { Tooltip } from '@mantine/core';
import type { CSSProperties, ReactNode } from 'react';
import { humanize } from './format/text';
import classes from './ui.module.css';

export type Tone = 'good' | 'warning' | 'bad' | 'info' | 'neutral' | 'hot';

export function toneStyle(tone: Tone): CSSProperties {
  // The text colours are too dark to make a clean tint of some hues.
  return { '--tone': `var(--hb-${tone})`, '--tint': `var(--hb-${tone}-tint, var(--hb-${tone}))` } as CSSProperties;
}

export function Tag({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span className={classes.badge} style={toneStyle(tone)}>
      {children}
    </span>
  );
}

const STATE_TONES: Record<string, Tone> = {
  online: 'good',
  succeeded: 'good',
  replicated: 'good',
  licensed: 'good',
  running: 'info',
  evaluation: 'info',
  loading: 'info',
  degraded: 'warning',
  rebuilding: 'warning',
  stale: 'warning',
  refused: 'warning',
  warning: 'warning',
  critical: 'bad',
  offline: 'bad',
  failed: 'bad',
  missing: 'bad',
  expired: 'bad',
};

/** The state of a disk, pool, virtual disk, cache, replication, job or licence, a severity, or an outcome. */
export function StateBadge({ state }: { state: string }): ReactNode {
  return (
    <Tag tone={STATE_TONES[state]}>
      <span className={classes.dot} />
      {humanize(state)}
    </Tag>
  );
}

export function SimulatedBadge(): ReactNode {
  return (
    <Tooltip label="Files slowed to a hard disk's pace. The figures show what a cache does, not what hardware will do.">
      <span className={classes.badge} style={toneStyle('warning')}>
        Simulated
      </span>
    </Tooltip>
  );
}
