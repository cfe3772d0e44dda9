import { Grid, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { useCache } from '../cache/queries';
import { Meter } from '../../monitoring/charts/Meter';
import { formatBytes, sizeText } from '../../ui/format/size';
import { JobsOn } from '../../appliance/jobs/JobsOn';
import { announceOutcome, followJob, isLoading, useJobsOn } from '../../appliance/jobs/jobs';
import { ActionButton } from '../../ui/actions';
import { type Column, DataTable } from '../../ui/DataTable';
import type { OpenDialog } from '../../ui/Dialog';
import { Loaded } from '../../ui/Loaded';
import { Section } from '../../ui/Page';
import { useAction } from '../../ui/useAction';
import { LoadPinsDialog, PinDialog, WarmDialog } from './dialogs';
import { MAX_PINS, type Pins, type Range, setPins, usePins } from './pins';

interface Props {
  disk: Schemas['VirtualDisk'];
  open: OpenDialog;
}

/** Only for a cache that is at work. */
export function WarmingCard({ disk, open }: Props): ReactNode {
  const { name } = disk;
  const cache = useCache(name).data;
  const pins = usePins(name);
  const jobs = useJobsOn(name);
  const warming = jobs.some((job) => job.kind === 'warm');
  if (!cache || pins.data === null) return null;
  const shown = pins.data;
  const { ranges = [], pinnedBytes = 0, loadedBytes = 0, limitBytes = 0 } = shown ?? {};
  const isPartial = loadedBytes < pinnedBytes;
  const actions = shown && (
    <Group gap="xs" my={-4}>
      {isPartial && !jobs.some((job) => job.kind === 'pin') && (
        <ActionButton
          variant="default"
          size="xs"
          onClick={() => open((close) => <LoadPinsDialog disk={disk} pins={shown} onClose={close} />)}
        >
          Load the rest
        </ActionButton>
      )}
      <ActionButton
        variant="default"
        size="xs"
        disabledReason={warming && 'It is being warmed.'}
        onClick={() => open((close) => <WarmDialog disk={disk} cache={cache} onClose={close} />)}
      >
        Warm now
      </ActionButton>
      <ActionButton
        variant="default"
        size="xs"
        disabledReason={ranges.length >= MAX_PINS && `A cache has at most ${MAX_PINS} pinned ranges.`}
        onClick={() => open((close) => <PinDialog disk={disk} pins={shown} onClose={close} />)}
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
          {(data) => (
            <Grid gap="xl">
              <Grid.Col span={{ base: 12, xs: 4 }}>
                <Meter
                  label="Pinned"
                  value={`${formatBytes(pinnedBytes)} of ${formatBytes(limitBytes)}`}
                  share={pinnedBytes / limitBytes}
                  note={isPartial && `Only ${formatBytes(loadedBytes)} of it is on the SSDs.`}
                />
              </Grid.Col>
              <Grid.Col span={{ base: 12, xs: 8 }} miw={0}>
                {data && ranges.length > 0 ? (
                  <PinTable name={name} pins={data} />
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

function PinTable({ name, pins }: { name: string; pins: Pins }): ReactNode {
  const unpin = useAction({
    mutationFn: (range: Range) =>
      setPins(
        name,
        pins,
        pins.ranges.filter((it) => it.offsetBytes !== range.offsetBytes),
      ),
    onSuccess: (job) => announceOutcome(followJob(job), `The range of ${name} is unpinned.`),
  });

  function length({ offsetBytes, lengthBytes }: Range): string {
    const part = pins.partlyLoaded.find((it) => it.offsetBytes === offsetBytes);
    // Rounded down, so that it never reads as all.
    return sizeText(lengthBytes) + (part ? `, ${Math.floor((100 * part.loadedBytes) / lengthBytes)}% loaded` : '');
  }

  const columns: Column<Range>[] = [
    { header: 'From', cell: (range) => sizeText(range.offsetBytes) },
    { header: 'To', cell: (range) => sizeText(range.offsetBytes + range.lengthBytes) },
    { header: 'Length', cell: length },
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
      rows={pins.ranges}
      columns={columns}
      rowKey={(range) => `${range.offsetBytes}`}
      pageSize={5}
    />
  );
}
