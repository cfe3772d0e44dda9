import { Group, Paper, SimpleGrid, Stack, Text } from '@mantine/core';
import { CircleCheck, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { Meter } from '../charts/Meter';
import { formatBinaryBytes, formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import type { Inventory } from './inventory';

interface Props {
  inventory: Inventory;
  problems: number;
  usage: Schemas['CacheUsage'];
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** Health and capacity at a glance. */
export function Overview({ inventory, problems, usage }: Props): ReactNode {
  const { disks, pools, virtualDisks, sharedCaches } = inventory;
  const caches = [...sharedCaches, ...virtualDisks.flatMap(({ cache }) => (cache && !cache.sharedCache ? cache : []))];
  // An offline pool does not tell its free space, and none of it can be used.
  const freeBytes = sum(pools.map((pool) => pool.freeBytes ?? 0));
  const capacityBytes = sum(pools.map((pool) => pool.capacityBytes));
  const usedBytes = sum(pools.map((pool) => pool.usedBytes ?? 0));
  const carvedBytes = sum(virtualDisks.map((disk) => (disk.pool ? disk.sizeBytes : 0)));
  const adoptedBytes = sum(virtualDisks.map((disk) => (disk.adoptDisk ? disk.sizeBytes : 0)));
  const cephBytes = sum(virtualDisks.map((disk) => (disk.rbd ? disk.sizeBytes : 0)));
  const provisioned = virtualDisks.some(({ thin }) => thin) ? `; ${formatBytes(carvedBytes)} provisioned` : '';
  const adopted = adoptedBytes > 0 ? `; ${formatBytes(adoptedBytes)} adopted` : '';
  const inCeph = cephBytes > 0 ? `; ${formatBytes(cephBytes)} in Ceph` : '';
  const counted = usage.usedBytes === 0 && caches.length > 0 ? '<1 GB' : formatBytes(usage.usedBytes);
  const Icon = problems === 0 ? CircleCheck : TriangleAlert;

  return (
    <SimpleGrid cols={{ base: 1, xs: 2, lg: 4 }}>
      <Paper withBorder p="md">
        <Stack role="group" aria-label="Health" gap={4} h="100%">
          <Text size="xs" c="dimmed">
            Health
          </Text>
          <Group gap={6} wrap="nowrap" c={problems === 0 ? 'var(--hb-good)' : 'var(--hb-bad)'}>
            <Icon size={19} />
            <Text fz="md" fw={620} lh={1.2}>
              {problems === 0 ? 'No problems' : count(problems, 'problem')}
            </Text>
          </Group>
          <Text size="xs" c="dimmed" mt="auto">
            {count(disks.length, 'disk')}, {count(pools.length, 'pool')}, {count(virtualDisks.length, 'virtual disk')}
          </Text>
        </Stack>
      </Paper>
      <Paper withBorder p="md">
        <Meter
          label="Pool capacity"
          value={pools.length === 0 ? 'No pools' : `${formatBytes(usedBytes)} of ${formatBytes(capacityBytes)}`}
          share={usedBytes / capacityBytes}
          note={`${formatBytes(freeBytes)} free${provisioned}${adopted}${inCeph}`}
        />
      </Paper>
      <Paper withBorder p="md">
        <Meter
          label="SSD cache"
          value={`${counted} of ${formatBytes(usage.limitBytes)}`}
          share={usage.usedBytes / usage.limitBytes}
          color="ember.5"
          note={`${count(caches.length, 'cache')} on ${count(sum(caches.map((cache) => cache.disks.length)), 'SSD')}`}
        />
      </Paper>
      <Paper withBorder p="md">
        <Meter
          label="Cache RAM"
          value={`${formatBinaryBytes(usage.memoryUsedBytes)} of ${formatBinaryBytes(usage.memoryLimitBytes)}`}
          share={usage.memoryUsedBytes / usage.memoryLimitBytes}
          color="teal.6"
          note="For the caches’ indexes"
        />
      </Paper>
    </SimpleGrid>
  );
}
