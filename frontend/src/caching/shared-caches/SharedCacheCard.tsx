import { Grid, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { SsdList } from '../cache/SsdList';
import { MakeRoom } from '../cache/SsdTrouble';
import { formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import { JobsOn } from '../../appliance/jobs/JobsOn';
import { type Action, ActionsMenu } from '../../ui/actions';
import { StateBadge } from '../../ui/badges';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import type { OpenDialog } from '../../ui/Dialog';
import { Facts } from '../../ui/Facts';
import { NextStep } from '../../ui/NextStep';
import { Notice } from '../../ui/Notice';
import { Section } from '../../ui/Page';
import { AbsentTenants } from './AbsentTenants';
import { ChangeSsdsDialog } from './ChangeSsdsDialog';
import { ResizeDialog } from './ResizeDialog';
import type { SharedCache } from './sharedCaches';
import { Shares } from './Shares';

const JOBS = ['change-shared-cache', 'grow-shared-cache', 'rejoin-ssds'];

function DeleteDialog({ cache, onClose }: { cache: SharedCache; onClose: () => void }): ReactNode {
  const { name, disks } = cache;
  const params = { path: { name }, header: unchanged(cache) };
  return (
    <DestructiveDialog
      title={`Delete shared cache ${name}`}
      confirmLabel="Delete"
      onConfirm={() => unwrap(api.DELETE('/shared-caches/{name}', { params }))}
      onClose={onClose}
    >
      <Text>
        No virtual disk uses it, so no data is lost. Deleting it frees {count(disks.length, 'SSD')} for other uses.
      </Text>
    </DestructiveDialog>
  );
}

export function SharedCacheCard({ cache, open }: { cache: SharedCache; open: OpenDialog }): ReactNode {
  const { name, state, error, virtualDisks, defaultFor, capacityBytes, usedBytes, largestSizeBytes, growthError } =
    cache;
  const isSafe =
    virtualDisks.length > 0 &&
    cache.absentVirtualDisks.length === 0 &&
    virtualDisks.every(({ dirtyBytes }) => dirtyBytes === 0);
  const change = (replacing?: string, mirror = cache.mirror): void =>
    open((close) => <ChangeSsdsDialog cache={cache} replacing={replacing} startsMirrored={mirror} onClose={close} />);
  const actions: Action[] = [
    { label: 'Add or remove SSDs', onClick: () => change() },
    { label: cache.mirror ? 'Stop mirroring' : 'Mirror', onClick: () => change(undefined, !cache.mirror) },
    { label: 'Resize', onClick: () => open((close) => <ResizeDialog cache={cache} onClose={close} />) },
    {
      label: 'Delete',
      danger: true,
      disabledReason:
        virtualDisks.length > 0
          ? `It serves ${count(virtualDisks.length, 'virtual disk')}.`
          : defaultFor.length > 0 && `It is the default cache of ${defaultFor.join(', ')}.`,
      onClick: () => open((close) => <DeleteDialog cache={cache} onClose={close} />),
    },
  ];
  return (
    <Section
      title={name}
      actions={
        <Group gap="xs">
          <StateBadge state={state} />
          <ActionsMenu subject={name} actions={actions} />
        </Group>
      }
    >
      <Stack>
        {error && (
          <Notice
            tone={state === 'offline' && !isSafe ? 'bad' : 'warning'}
            title={isSafe ? 'The data is safe' : undefined}
          >
            <Stack gap="xs">
              {isSafe && <Text>The hard disks have all the data of its virtual disks.</Text>}
              {cache.fullDisks.length > 0 ? <MakeRoom ids={cache.fullDisks} /> : <Text>{error}</Text>}
            </Stack>
          </Notice>
        )}
        {growthError && (
          <Notice tone="info">
            Its SSDs could give {formatBytes(largestSizeBytes)}. {growthError}
          </Notice>
        )}
        {usedBytes > capacityBytes && (
          <Notice tone="info">
            It is shrinking. Its virtual disks have yet to give back {formatBytes(usedBytes - capacityBytes)}.
          </Notice>
        )}
        <JobsOn subject={name} only={(job) => JOBS.includes(job.kind)} />
        <AbsentTenants cache={cache} open={open} />
        <Grid gap="xl">
          <Grid.Col span={{ base: 12, lg: 8 }} miw={0}>
            {virtualDisks.length > 0 ? (
              <Shares cache={cache} />
            ) : (
              <NextStep to="/virtual-disks" label="Go to Virtual Disks">
                No virtual disk uses it yet. Choose it in Set SSD Caching.
              </NextStep>
            )}
          </Grid.Col>
          <Grid.Col span={{ base: 12, lg: 4 }}>
            <Stack>
              <Facts
                facts={{
                  Capacity: formatBytes(capacityBytes),
                  'Shared by clones': cache.originBytes > 0 ? formatBytes(cache.originBytes) : null,
                  Mirror: cache.mirror ? 'Yes' : 'No',
                  'Default of': defaultFor.join(', ') || null,
                }}
              />
              <SsdList title="SSDs" ids={cache.disks} onReplace={(id) => change(id)} />
            </Stack>
          </Grid.Col>
        </Grid>
      </Stack>
    </Section>
  );
}
