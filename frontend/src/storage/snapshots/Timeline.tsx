import { Group, Stack, Text } from '@mantine/core';
import { type CSSProperties, type ReactNode, useId, useState } from 'react';
import { LegendKey } from '../../monitoring/charts/LegendKey';
import { formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import { formatDateTime, formatPeriod } from '../../ui/format/time';
import { type Bar, barsOf, labelled, type Period } from './bars';
import type { Snapshot } from './snapshots';
import classes from './timeline.module.css';

const MOST_BARS = 60;
const MOST_LABELS = 5;
const MOMENT = new Intl.DateTimeFormat(undefined, {
  day: 'numeric',
  month: 'short',
  hour: 'numeric',
  minute: '2-digit',
});

/** The first that applies to any of a bar's snapshots gives it its colour. */
const MARKS: { label: string; colour: string; applies: (snapshot: Snapshot) => boolean }[] = [
  { label: 'Damaged', colour: 'var(--bar-damaged)', applies: ({ hasLoss }) => hasLoss },
  { label: 'Pending', colour: 'var(--bar-pending)', applies: ({ pending }) => pending },
  { label: 'Locked', colour: 'var(--bar-locked)', applies: ({ locked }) => locked },
];

function describe({ snapshots, bytes, fromMs, toMs }: Bar<Snapshot>): string {
  const what =
    snapshots.length === 1
      ? `${snapshots[0]?.name}, ${formatDateTime(fromMs)}`
      : `${count(snapshots.length, 'snapshot')}, ${formatPeriod(fromMs, toMs)}`;
  return `${what}: ${formatBytes(bytes)}`;
}

interface Props {
  snapshots: Snapshot[];
  chosen?: Period;
  onChoose: (period?: Period) => void;
}

/** Snapshots from the oldest to the newest, each as high as the space that it alone holds. */
export function Timeline({ snapshots, chosen, onChoose }: Props): ReactNode {
  const group = useId();
  const [pointedAt, setPointedAt] = useState<number | null>(null);
  const bars = barsOf(snapshots, MOST_BARS);
  const labels = labelled(bars.length, MOST_LABELS);
  const peakBytes = Math.max(0, ...bars.map(({ bytes }) => bytes));
  const chosenAt = chosen ? bars.findIndex((bar) => bar.fromMs <= chosen.toMs && chosen.fromMs <= bar.toMs) : -1;
  const told = bars[pointedAt ?? chosenAt];
  const each = bars[0]?.snapshots.length ?? 1;
  return (
    <Stack gap={6} className={classes.timeline}>
      <div role="radiogroup" aria-label="Timeline" className={classes.bars} onPointerLeave={() => setPointedAt(null)}>
        {bars.map((bar, index) => {
          const colour = MARKS.find(({ applies }) => bar.snapshots.some(applies))?.colour ?? 'var(--bar)';
          const style = { '--colour': colour, '--share': `${(100 * bar.bytes) / (peakBytes || 1)}%` } as CSSProperties;
          return (
            <div
              key={index}
              className={classes.bar}
              data-chosen={index === chosenAt || undefined}
              onPointerEnter={() => setPointedAt(index)}
            >
              <div className={classes.fill} style={style} />
              <input
                type="radio"
                name={group}
                aria-label={describe(bar)}
                checked={index === chosenAt}
                onChange={() => onChoose({ fromMs: bar.fromMs, toMs: bar.toMs })}
                onClick={() => index === chosenAt && onChoose(undefined)}
              />
              {labels.includes(index) && (
                <span aria-hidden className={classes.tick} data-own={bars.length <= MOST_LABELS || undefined}>
                  {MOMENT.format(bar.fromMs)}
                </span>
              )}
            </div>
          );
        })}
      </div>
      <Group gap="md" style={{ rowGap: 4 }}>
        <LegendKey
          colors={['var(--bar)']}
          label={
            peakBytes === 0
              ? 'None holds any space alone'
              : `Space held alone, up to ${formatBytes(peakBytes)}${each > 1 ? ` for a bar of ${each} snapshots` : ''}`
          }
        />
        {MARKS.filter(({ applies }) => snapshots.some(applies)).map(({ label, colour }) => (
          <LegendKey key={label} colors={[colour]} label={label} />
        ))}
        <Text size="xs" c="dimmed" ml="auto" truncate>
          {told ? describe(told) : 'Oldest first. Choose a bar to find it below.'}
        </Text>
      </Group>
    </Stack>
  );
}
