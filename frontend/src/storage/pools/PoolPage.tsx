import { Button, Group, Progress, SimpleGrid, Stack, Text } from '@mantine/core';
import { Layers } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { useDisks, usePools, useVirtualDisks } from '../../api/queries';
import { DefaultCacheCard } from '../../caching/default-cache/DefaultCacheCard';
import { formatPercent } from '../../monitoring/charts/figures';
import { formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import { SimulatedBadge, StateBadge } from '../../ui/badges';
import { type OpenDialog, useDialog } from '../../ui/Dialog';
import { EmptyState } from '../../ui/EmptyState';
import { Facts } from '../../ui/Facts';
import { Loaded } from '../../ui/Loaded';
import { Notice } from '../../ui/Notice';
import { Page, Section } from '../../ui/Page';
import { VirtualDiskLink } from '../virtual-disks/VirtualDiskLink';
import { DamageCard } from './DamageCard';
import { GroupsCard } from './GroupsCard';
import { levelsLabel } from './levels';
import { MoveRemainsCard } from './MoveRemainsCard';
import { OlderCopiesNotice } from './OlderCopies';
import {
  describeChecksums,
  describeForecast,
  describeRepair,
  describeSnapshots,
  describeTolerance,
  hasRedundancy,
  isOnlyCopying,
  type Pool,
} from './pools';
import { ScrubCard } from './ScrubCard';
import { Space } from './Space';
import { SpaceNotices } from './SpaceNotices';
import { SparesCard } from './SparesCard';

const LINKED_VIRTUAL_DISKS = 12;

export function PoolPage(): ReactNode {
  const { name = '' } = useParams();
  const back = (
    <Button component={Link} to="/pools">
      Go to Pools
    </Button>
  );
  return (
    <Loaded query={usePools()}>
      {(pools) => {
        const pool = pools.find((candidate) => candidate.name === name);
        return pool ? (
          <Details key={pool.id} pool={pool} />
        ) : (
          <Page title={name}>
            <EmptyState icon={Layers} title="There is no such pool" action={back}>
              It may have been deleted.
            </EmptyState>
          </Page>
        );
      }}
    </Loaded>
  );
}

function Condition({ pool, open }: { pool: Pool; open: OpenDialog }): ReactNode {
  const { state, error, rebuild } = pool;
  if (pool.olderCopies) return <OlderCopiesNotice pool={pool} open={open} />;
  if (state === 'offline') return error && <Notice tone="bad">{error}</Notice>;
  if (rebuild) {
    const copies = isOnlyCopying(pool);
    const title = rebuild.error
      ? `The ${copies ? 'copy' : 'rebuild'} is stuck`
      : copies
        ? 'Copying a disk'
        : 'Rebuilding';
    return (
      <Notice tone={rebuild.error ? 'bad' : 'info'} title={title}>
        <Stack gap="xs">
          <Text>
            {formatPercent(rebuild.progress)} is {copies ? 'copied' : 'rebuilt'}.{' '}
            {rebuild.error
              ? `${rebuild.error} It is tried again by itself.`
              : 'It gives way to hosts, and goes on after a restart.'}
          </Text>
          <Progress size="sm" value={100 * rebuild.progress} aria-label="Rebuild" />
        </Stack>
      </Notice>
    );
  }
  return (
    state === 'degraded' && (
      <Notice tone="warning" title="The pool is degraded">
        {error} {describeRepair(pool)}
      </Notice>
    )
  );
}

function Provisioned({ pool: { provisionedBytes, usedBytes, overcommitted } }: { pool: Pool }): ReactNode {
  return (
    <>
      {formatBytes(provisionedBytes ?? 0)} to virtual disks, with {formatBytes(usedBytes ?? 0)} used.
      {overcommitted && <Text c="var(--hb-warning)">Its thin virtual disks could need more than is free.</Text>}
    </>
  );
}

function Details({ pool }: { pool: Pool }): ReactNode {
  const { name, groups, state, repairedMetadataPages } = pool;
  const { dialog, open } = useDialog();
  const disks = useDisks();
  const carved = useVirtualDisks().data?.filter((disk) => disk.pool === name);
  const takesSpares = hasRedundancy(pool) || pool.spares.length > 0;
  const tolerance = describeTolerance(pool);
  return (
    <Page
      title={name}
      description={`A ${levelsLabel(groups)} pool of ${count(pool.disks.length, 'disk')}${groups.length > 1 ? ` in ${groups.length} groups` : ''}`}
      badges={
        <>
          <StateBadge state={state} />
          {pool.simulated && <SimulatedBadge />}
        </>
      }
    >
      <Condition pool={pool} open={open} />
      <SpaceNotices pool={pool} open={open} />
      <Section title="Overview">
        <Facts
          facts={{
            Redundancy: tolerance && <Text c={pool.spareFailures ? undefined : 'var(--hb-warning)'}>{tolerance}</Text>,
            Space: <Space pool={pool} />,
            Provisioned: pool.provisionedBytes == null ? null : <Provisioned pool={pool} />,
            Snapshots: describeSnapshots(pool, carved ?? []),
            'Deleted origins': pool.retiredBytes
              ? `${formatBytes(pool.retiredBytes)} of deleted virtual disks is kept for their clones. Deleting or moving those frees it.`
              : null,
            Forecast: describeForecast(pool),
            Checksums: describeChecksums(pool),
            'Own records':
              repairedMetadataPages > 0
                ? `${count(repairedMetadataPages, 'damaged page')} rewritten from the second copy. No data was lost.`
                : null,
            'Virtual disks': carved && (
              <Group gap="md" style={{ rowGap: 4 }}>
                {carved.slice(0, LINKED_VIRTUAL_DISKS).map((disk) => (
                  <VirtualDiskLink key={disk.id} name={disk.name} />
                ))}
                {carved.length > LINKED_VIRTUAL_DISKS && `and ${carved.length - LINKED_VIRTUAL_DISKS} more`}
                {carved.length === 0 && 'None'}
              </Group>
            ),
          }}
        />
      </Section>
      <Loaded query={disks}>
        {(all) => (
          <>
            <DamageCard pool={pool} disks={all} open={open} />
            <MoveRemainsCard pool={pool} open={open} />
            <GroupsCard pool={pool} disks={all} open={open} />
            <SimpleGrid cols={{ base: 1, md: takesSpares ? 2 : 1 }} spacing="lg">
              {takesSpares && <SparesCard pool={pool} disks={all} open={open} />}
              <ScrubCard pool={pool} disks={all} open={open} />
            </SimpleGrid>
            <DefaultCacheCard pool={pool} open={open} />
          </>
        )}
      </Loaded>
      {dialog}
    </Page>
  );
}
