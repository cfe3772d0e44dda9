import { Group, Paper, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { ioTypeLabel } from '../cache/ioTypes';
import { SetCachingDialog } from '../cache/SetCachingDialog';
import { formatPercent } from '../../monitoring/charts/figures';
import { Meter } from '../../monitoring/charts/Meter';
import { formatBytes } from '../../ui/format/size';
import { formatDuration } from '../../ui/format/time';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { hitsText, type Prediction } from './advice';

interface Props {
  disk: Schemas['VirtualDisk'];
  prediction: Prediction;
  writesBack?: boolean;
  note?: string | null;
  open: OpenDialog;
}

export function Recommendation({ disk, prediction, writesBack, note, open }: Props): ReactNode {
  const { ioType, cacheBytes, timeShare, warmUpSeconds, ssdWriteBytesPerDay } = prediction;
  return (
    <Paper bg="var(--hb-canvas)" p="md">
      <Group justify="space-between" gap="lg">
        <Meter
          label={writesBack ? 'Faster in write-back, on a mirror' : 'Recommended'}
          value={`${formatBytes(cacheBytes)}, ${ioTypeLabel(ioType)}`}
        />
        <Meter label="Disk time" value={`${formatPercent(timeShare)} of uncached`} />
        <Meter label="Predicted hits" value={hitsText(prediction)} />
        <Meter label="Warm-up time" value={warmUpSeconds == null ? 'Never fills' : formatDuration(warmUpSeconds)} />
        <Meter label="SSD writes" value={`${formatBytes(ssdWriteBytesPerDay)} a day`} />
        <ActionButton
          size="xs"
          onClick={() =>
            open((close) => (
              <SetCachingDialog disk={disk} advised={{ ioType, cacheBytes, writesBack }} onClose={close} />
            ))
          }
        >
          {writesBack ? 'Use write-back' : 'Use this recommendation'}
        </ActionButton>
      </Group>
      {note && (
        <Text size="xs" c="var(--hb-warning)" mt="sm">
          {note}
        </Text>
      )}
    </Paper>
  );
}
