import { Anchor, Group, SimpleGrid, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../api/client';
import { useLatest } from '../../monitoring/charts/activity';
import { formatPercent } from '../../monitoring/charts/figures';
import { Meter } from '../../monitoring/charts/Meter';
import { formatBinaryBytes, formatBytes } from '../../ui/format/size';
import { describeBounds, SHARED_CACHES_PATH } from '../shared-caches/sharedCaches';
import { SimulatedBadge, StateBadge } from '../../ui/badges';
import type { OpenDialog } from '../../ui/Dialog';
import { Facts } from '../../ui/Facts';
import { Loaded } from '../../ui/Loaded';
import { Section } from '../../ui/Page';
import { ioTypeLabel } from './ioTypes';
import { ModeTag } from './ModeTag';
import { type Cache, useCache } from './queries';
import { SetCachingDialog } from './SetCachingDialog';
import { SsdList } from './SsdList';
import { SsdTrouble } from './SsdTrouble';
import { warmth } from './warmth';
import { describeWearBudget } from './wearBudget';

interface Props {
  disk: Schemas['VirtualDisk'];
  open: OpenDialog;
}

export function CacheCard({ disk, open }: Props): ReactNode {
  const cache = useCache(disk.name);
  const badges = cache.data && (
    <Group gap="xs">
      {disk.simulated && <SimulatedBadge />}
      <StateBadge state={cache.data.state} />
    </Group>
  );
  return (
    <Section title="SSD cache" actions={badges}>
      <Loaded query={cache}>
        {(data) =>
          data ? (
            <CacheFacts disk={disk} cache={data} open={open} />
          ) : disk.defaultCacheError ? (
            <Text>It is waiting for its pool’s default cache. {disk.defaultCacheError}</Text>
          ) : (
            <Text c="dimmed">
              There is none, so every read goes to the hard disks. Set SSD Caching puts the hot data on SSDs, while
              hosts go on working.
            </Text>
          )
        }
      </Loaded>
    </Section>
  );
}

function CacheFacts({ disk, cache, open }: Props & { cache: Cache }): ReactNode {
  const latest = useLatest(disk.name);
  const { capacityBytes, largestCapacityBytes, geometry, sequentialBypassBytes, sharedCache } = cache;
  const cachedBytes = Math.min(latest?.cachedBytes ?? 0, largestCapacityBytes);
  const hitRatio = latest?.hitRatio ?? null;
  const replace = (id: string): void =>
    open((close) => <SetCachingDialog disk={disk} replacing={id} onClose={close} />);
  return (
    <Stack>
      <SsdTrouble disk={disk} cache={cache} />
      {disk.state !== 'offline' && (
        <SimpleGrid cols={2}>
          <Meter
            label="Fill"
            value={`${formatPercent(cachedBytes / largestCapacityBytes)} full`}
            share={cachedBytes / largestCapacityBytes}
            color="teal.6"
            note={`${formatBytes(cachedBytes)} of ${sharedCache ? 'at most ' : ''}${formatBytes(largestCapacityBytes)}`}
          />
          <Meter
            label="Warmth"
            value={warmth(cachedBytes, Math.min(largestCapacityBytes, disk.sizeBytes), hitRatio)}
            share={Math.min(hitRatio ?? 0, 1)}
            color="ember.5"
            note={hitRatio === null ? 'No reads just now' : `${formatPercent(hitRatio)} of reads hit`}
          />
        </SimpleGrid>
      )}
      <Facts
        facts={{
          'Shared cache': sharedCache && (
            <Anchor component={Link} to={SHARED_CACHES_PATH}>
              {sharedCache}
            </Anchor>
          ),
          'Share just now': sharedCache && formatBytes(capacityBytes),
          'Limits of its share': sharedCache && describeBounds(cache),
          Mode: <ModeTag cache={cache} />,
          'I/O type': ioTypeLabel(cache.ioType),
          'Block, sub-block': `${formatBinaryBytes(geometry.blockBytes)}, ${formatBinaryBytes(geometry.subBlockBytes)}`,
          'Sequential bypass': sequentialBypassBytes && `Over ${formatBytes(sequentialBypassBytes)}`,
          'Wear budget': cache.wearBudget && describeWearBudget(cache.wearBudget, cache.wearBudgetBytesPerDay != null),
          RAM: formatBinaryBytes(cache.memoryBytes),
        }}
      />
      {(cache.mirror ? cache.groups : [cache.disks]).map((ids, index) => (
        <SsdList
          key={index}
          title={cache.mirror ? `Mirror pair ${index + 1}` : 'SSDs'}
          ids={ids}
          onReplace={sharedCache ? undefined : replace}
          disabledReason={disk.state === 'offline' && 'The virtual disk is offline.'}
        />
      ))}
    </Stack>
  );
}
