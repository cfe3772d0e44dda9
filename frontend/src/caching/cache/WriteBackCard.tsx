import { Grid, Group, Stack } from '@mantine/core';
import { type ReactNode, useMemo } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { useHistory, useSpan } from '../../monitoring/charts/activity';
import { formatRate } from '../../monitoring/charts/figures';
import { Meter } from '../../monitoring/charts/Meter';
import { dirtyData } from '../../monitoring/charts/metrics';
import { TimeChart } from '../../monitoring/charts/TimeChart';
import { formatBytes } from '../../ui/format/size';
import { announceOutcome, followJob, isLoading, useJobsOn } from '../../appliance/jobs/jobs';
import { ActionButton } from '../../ui/actions';
import { SimulatedBadge } from '../../ui/badges';
import { Facts } from '../../ui/Facts';
import { Loaded } from '../../ui/Loaded';
import { Notice } from '../../ui/Notice';
import { Section } from '../../ui/Page';
import { useAction } from '../../ui/useAction';
import { type Cache, useCache } from './queries';

type VirtualDisk = Schemas['VirtualDisk'];

/** Only for a cache that can hold dirty data, and whose figures are known. */
export function WriteBackCard({ disk }: { disk: VirtualDisk }): ReactNode {
  const cache = useCache(disk.name).data;
  if (cache?.dirtyBytes == null || disk.state === 'offline') return null;
  if (cache.mode !== 'write-back' && cache.dirtyBytes === 0) return null;
  return <DirtyData disk={disk} cache={cache} dirtyBytes={cache.dirtyBytes} />;
}

function whyWriteThrough(cache: Cache, busy: boolean): string {
  if (cache.fullDisks.length > 0) {
    return 'The file system under an SSD is full, so new writes go straight to the hard disks. Make room, and write-back resumes.';
  }
  if (cache.failedDisks.length > 0) {
    return 'An SSD is out, so new writes go straight to the hard disks. Replace it, and write-back resumes.';
  }
  if (cache.loadingProgress != null) {
    return 'New writes go straight to the hard disks until the cache is loaded.';
  }
  if (cache.wearBudget?.state === 'spent') {
    return 'The wear budget is spent, so new writes go straight to the hard disks until it has grown again.';
  }
  return busy
    ? 'New writes go straight to the hard disks until the job above has ended.'
    : 'The SSDs cannot take dirty data just now, so new writes go straight to the hard disks.';
}

function DirtyData({ disk, cache, dirtyBytes }: { disk: VirtualDisk; cache: Cache; dirtyBytes: number }): ReactNode {
  const { name } = disk;
  const { dirtyLimitBytes, dirtyLimitPercent, writeBackBytesPerSecond } = cache;
  const history = useHistory(name, useSpan()[0]);
  const metric = useMemo(() => dirtyData(dirtyLimitBytes), [dirtyLimitBytes]);
  const busy = useJobsOn(name).some((job) => !isLoading(job));
  const writeBack = useAction({
    mutationFn: () =>
      unwrap(
        api.POST('/virtual-disks/{name}/ssd-cache/write-back', {
          params: { path: { name }, header: unchanged(cache) },
        }),
      ),
    onSuccess: (job) => announceOutcome(followJob(job), `The dirty data of ${name} is written back.`),
  });
  const actions = (
    <Group gap="xs" my={-4}>
      {disk.simulated && <SimulatedBadge />}
      <ActionButton
        variant="default"
        size="xs"
        loading={writeBack.isPending}
        disabledReason={busy && 'A job is at work on this cache.'}
        onClick={() => writeBack.mutate()}
      >
        Write back now
      </ActionButton>
    </Group>
  );
  return (
    <Section title="Write-back" actions={actions}>
      <Stack>
        {cache.activeMode !== cache.mode && (
          <Notice tone={cache.failedDisks.length > 0 ? 'warning' : 'info'} title="Write-through for now">
            {whyWriteThrough(cache, busy)}
          </Notice>
        )}
        <Grid>
          <Grid.Col span={{ base: 12, xs: 5, lg: 4 }}>
            <Stack>
              <Meter
                label="Dirty data"
                value={`${formatBytes(dirtyBytes)} of ${formatBytes(dirtyLimitBytes)}`}
                share={Math.min(dirtyBytes / dirtyLimitBytes, 1)}
                color="ember.5"
                note={dirtyBytes > 0 ? 'On the SSDs, and not yet on the hard disks' : 'The hard disks are up to date.'}
              />
              <Facts
                facts={{
                  Limit: `${dirtyLimitPercent}% of the cache`,
                  Rate: writeBackBytesPerSecond ? `At most ${formatRate(writeBackBytesPerSecond)}` : 'No limit',
                }}
              />
            </Stack>
          </Grid.Col>
          <Grid.Col span={{ base: 12, xs: 7, lg: 8 }} role="figure" aria-label={metric.title} miw={0}>
            <Loaded query={history}>{(data) => <TimeChart metric={metric} history={data} />}</Loaded>
          </Grid.Col>
        </Grid>
      </Stack>
    </Section>
  );
}
