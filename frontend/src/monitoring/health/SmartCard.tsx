import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import type { Disk } from '../../storage/disks/disks';
import { formatBytes } from '../../ui/format/size';
import { count, formatNumber } from '../../ui/format/text';
import { formatDateTime } from '../../ui/format/time';
import { followJob } from '../../appliance/jobs/jobs';
import { ActionButton } from '../../ui/actions';
import { Facts } from '../../ui/Facts';
import { Section } from '../../ui/Page';
import { useAction } from '../../ui/useAction';
import { formatRoughly, type Health } from './health';

const PROTOCOLS: Record<string, string> = { ATA: 'SATA', SCSI: 'SAS or SCSI' };

function told<Value>(value: Value | null | undefined, format: (value: Value) => string): string | null {
  return value == null ? null : format(value);
}

const UNKNOWN = <Text c="dimmed">Unknown</Text>;

function smartFacts({ smart, readAt, endurance }: Health): Record<string, ReactNode> {
  if (!smart) return {};
  const limit = told(smart.temperatureLimitCelsius, (celsius) => `, of at most ${celsius} °C`) ?? '';
  // A hard disk has no wear to be unknown.
  const ofFlash = endurance ? UNKNOWN : null;
  return {
    Read: told(readAt, formatDateTime),
    Interface: PROTOCOLS[smart.protocol] ?? smart.protocol,
    Firmware: smart.firmware,
    Temperature: told(smart.temperatureCelsius, (celsius) => `${celsius} °C${limit}`) ?? UNKNOWN,
    'Powered on': told(smart.powerOnHours, (hours) => count(hours, 'hour')),
    'Reallocated sectors': told(smart.reallocatedSectors, formatNumber),
    'Pending sectors': told(smart.pendingSectors, formatNumber),
    'Uncorrectable errors': told(smart.uncorrectableErrors, formatNumber) ?? UNKNOWN,
    'Interface errors': told(smart.interfaceErrors, formatNumber),
    Wear: told(smart.wearPercent, (percent) => `${percent}%`) ?? ofFlash,
    'Spare flash left': told(smart.sparePercent, (percent) => `${percent}%`),
    'Write cache': told(smart.writeCache, (on) => (on ? 'On' : 'Off')) ?? UNKNOWN,
    Written: told(smart.writtenBytes, formatBytes) ?? ofFlash,
    'Write amplification': told(smart.writeAmplification, (factor) => `${formatRoughly(factor)}×`) ?? ofFlash,
  };
}

export function SmartCard({ disk, health }: { disk: Disk; health: Health }): ReactNode {
  const read = useAction({
    mutationFn: () =>
      unwrap(
        api.POST('/disks/{id}/health/readings', { params: { path: { id: disk.id }, header: unchanged(health) } }),
      ).then(followJob),
  });
  const button = (
    <ActionButton
      variant="default"
      size="xs"
      loading={read.isPending}
      disabledReason={(disk.kind === 'file' || disk.state === 'missing') && health.reason}
      onClick={() => read.mutate()}
    >
      Read now
    </ActionButton>
  );
  return (
    <Section title="SMART" actions={button}>
      <Stack gap="sm">
        {health.reason && (
          <Text c="dimmed">
            {health.smart ? `${health.reason} This is its last reading.` : `Unknown. ${health.reason}`}
          </Text>
        )}
        {health.smart && <Facts facts={smartFacts(health)} />}
      </Stack>
    </Section>
  );
}
