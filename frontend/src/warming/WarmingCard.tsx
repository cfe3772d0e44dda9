import { Grid, Group, Stack, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Schemas } from '../api/client';
import { useCache } from '../cache/queries';
import { Meter } from '../charts/Meter';
import { formatBytes, sizeText } from '../format/size';
import { JobsOn } from '../jobs/JobsOn';
import { announceOutcome, followJob, isLoading, useJobsOn } from '../jobs/jobs';
import { ActionButton } from '../ui/actions';
import { type Column, DataTable } from '../ui/DataTable';
import type { OpenDialog } from '../ui/Dialog';
import { Loaded } from '../ui/Loaded';
import { notifyFailure } from '../ui/notify';
import { Section } from '../ui/Page';
import { PinDialog, WarmDialog } from './dialogs';
import { changePins, MAX_PINS, type Range, usePins } from './pins';

interface Props {
  disk: Schemas['VirtualDisk'];
  open: OpenDialog;
}

/** Only for a cache that is at work. */
export function WarmingCard({ disk, open }: Props): ReactNode {
  const { name } = disk;
  const cache = useCache(name).data;
  const pins = usePins(name);
  const warming = useJobsOn(name).some((job) => job.kind === 'warm');
  if (!cache || pins.data === null) return null;
  const { ranges = [], pinnedBytes = 0, limitBytes = 0 } = pins.data ?? {};
  const actions = pins.data && (
    <Group gap="xs" my={-4}>
      <ActionButton
        variant="default"
        size="xs"
        disabledReason={warming && 'It is being warmed.'}
        onClick={() => open((close) => <WarmDialog disk={disk} roomBytes={cache.capacityBytes} onClose={close} />)}
      >
        Warm now
      </ActionButton>
      <ActionButton
        variant="default"
        size="xs"
        disabledReason={ranges.length >= MAX_PINS && `A cache has at most ${MAX_PINS} pinned ranges.`}
        onClick={() => open((close) => <PinDialog disk={disk} roomBytes={limitBytes - pinnedBytes} onClose={close} />)}
      >
        Pin a range
      </ActionButton>
    </Group>
  );
  return (
    <Section title="Warm and pin" actions={actions}>
      <Stack>
        <JobsOn subject={name} only={isLoading} />
        <Loaded query={pins}>
          {() => (
            <Grid gap="xl">
              <Grid.Col span={{ base: 12, xs: 4 }}>
                <Meter
                  label="Pinned"
                  value={`${formatBytes(pinnedBytes)} of ${formatBytes(limitBytes)}`}
                  share={pinnedBytes / limitBytes}
                />
              </Grid.Col>
              <Grid.Col span={{ base: 12, xs: 8 }} miw={0}>
                {ranges.length > 0 ? (
                  <PinTable name={name} ranges={ranges} />
                ) : (
                  <Text c="dimmed">
                    Nothing is pinned. Warming loads data ahead of its use, and hotter data may later take its place. A
                    pinned range stays on the SSDs.
                  </Text>
                )}
              </Grid.Col>
            </Grid>
          )}
        </Loaded>
      </Stack>
    </Section>
  );
}

function PinTable({ name, ranges }: { name: string; ranges: Range[] }): ReactNode {
  const unpin = useMutation({
    mutationFn: (range: Range) => changePins(name, (all) => all.filter((it) => it.offsetBytes !== range.offsetBytes)),
    onSuccess: (job) => announceOutcome(followJob(job), `The range of ${name} is unpinned.`),
    onError: notifyFailure,
  });
  const columns: Column<Range>[] = [
    { header: 'From', cell: (range) => sizeText(range.offsetBytes) },
    { header: 'To', cell: (range) => sizeText(range.offsetBytes + range.lengthBytes) },
    { header: 'Length', cell: (range) => sizeText(range.lengthBytes) },
    {
      header: 'Actions',
      control: true,
      cell: (range) => (
        <ActionButton
          variant="default"
          size="compact-xs"
          aria-label={`Unpin the range from ${sizeText(range.offsetBytes)}`}
          disabledReason={unpin.isPending && 'A range is being unpinned.'}
          onClick={() => unpin.mutate(range)}
        >
          Unpin
        </ActionButton>
      ),
    },
  ];
  return (
    <DataTable
      label="Pinned ranges"
      rows={ranges}
      columns={columns}
      rowKey={(range) => `${range.offsetBytes}`}
      pageSize={5}
    />
  );
}
