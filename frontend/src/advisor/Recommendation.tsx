import { Group, Paper, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../api/client';
import { ioTypeLabel } from '../cache/ioTypes';
import { SetCachingDialog } from '../cache/SetCachingDialog';
import { formatPercent } from '../charts/figures';
import { Meter } from '../charts/Meter';
import { formatBytes } from '../format/size';
import { formatDuration } from '../format/time';
import { ActionButton } from '../ui/actions';
import type { OpenDialog } from '../ui/Dialog';
import type { Prediction } from './advice';

interface Props {
  disk: Schemas['VirtualDisk'];
  prediction: Prediction;
  note?: string | null;
  open: OpenDialog;
}

export function Recommendation({ disk, prediction, note, open }: Props): ReactNode {
  const { ioType, cacheBytes, hitRatio, warmUpSeconds, ssdWriteBytesPerDay } = prediction;
  return (
    <Paper bg="var(--hb-canvas)" p="md">
      <Group justify="space-between" gap="lg">
        <Meter label="Recommended" value={`${formatBytes(cacheBytes)}, ${ioTypeLabel(ioType)}`} />
        <Meter label="Predicted hits" value={`${formatPercent(hitRatio)} of reads`} />
        <Meter label="Warm-up time" value={warmUpSeconds == null ? 'Never fills' : formatDuration(warmUpSeconds)} />
        <Meter label="SSD writes" value={`${formatBytes(ssdWriteBytesPerDay)} a day`} />
        <ActionButton
          size="xs"
          onClick={() => open((close) => <SetCachingDialog disk={disk} advised={prediction} onClose={close} />)}
        >
          Use this recommendation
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
