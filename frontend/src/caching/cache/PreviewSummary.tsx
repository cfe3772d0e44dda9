import type { ReactNode } from 'react';
import { NO_FIGURE } from '../../monitoring/charts/figures';
import { Meter } from '../../monitoring/charts/Meter';
import { formatBinaryBytes, formatBytes } from '../../ui/format/size';
import { formatDuration } from '../../ui/format/time';
import classes from './cache.module.css';
import type { Preview } from './queries';

function warmUp({ capacityBytes, warmUpSeconds }: Preview): string {
  if (capacityBytes == null) return NO_FIGURE;
  return warmUpSeconds == null ? 'Never fills' : formatDuration(warmUpSeconds);
}

interface Props {
  preview: Preview;
  /** False while it still answers earlier choices. */
  current: boolean;
  ssds: number;
  /** The capacity is then the most that its share of a shared cache could be. */
  isShare: boolean;
}

/** What the choices so far come to. */
export function PreviewSummary({ preview, current, ssds, isShare }: Props): ReactNode {
  const { maxSsds, capacityBytes, countedBytes, systemUsedBytes, systemLimitBytes } = preview;
  const { memoryNeededBytes, memoryAvailableBytes } = preview;
  return (
    <div role="status" aria-label="Summary" aria-busy={!current} className={classes.summary}>
      <Meter label="Selected" value={`${ssds} of ${maxSsds} SSDs`} share={ssds / maxSsds} />
      <Meter
        label="Share of the system’s limit"
        value={`${countedBytes === 0 && ssds > 0 ? '<1 GB' : formatBytes(countedBytes)} of ${formatBytes(systemLimitBytes)}`}
        share={(countedBytes + systemUsedBytes) / systemLimitBytes}
        note={systemUsedBytes > 0 && `Other caches take ${formatBytes(systemUsedBytes)}.`}
      />
      <Meter
        label="RAM needed"
        value={memoryNeededBytes == null ? NO_FIGURE : formatBinaryBytes(memoryNeededBytes)}
        share={(memoryNeededBytes ?? 0) / memoryAvailableBytes}
        note={`${formatBinaryBytes(memoryAvailableBytes)} is available.`}
      />
      <Meter
        label={isShare ? 'Largest share' : 'Cache capacity'}
        value={capacityBytes == null ? NO_FIGURE : formatBytes(capacityBytes)}
      />
      <Meter label="Warm-up estimate" value={warmUp(preview)} note="To fill it from busy hard disks." />
    </div>
  );
}
