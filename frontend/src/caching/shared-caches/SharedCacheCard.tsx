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
import type { SharedCache } from './sharedCaches';
import { Shares } from './Shares';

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
  const { name, state, error, virtualDisks } = cache;
  const isSafe =
    virtualDisks.length > 0 &&
    cache.absentVirtualDisks.length === 0 &&
    virtualDisks.every(({ dirtyBytes }) => dirtyBytes === 0);
  const change = (replacing?: string): void =>
    open((close) => <ChangeSsdsDialog cache={cache} replacing={replacing} onClose={close} />);
  const actions: Action[] = [
    { label: 'Add or remove SSDs', onClick: () => change() },
    {
      label: 'Delete',
      danger: true,
      disabledReason: virtualDisks.length > 0 && `It serves ${count(virtualDisks.length, 'virtual disk')}.`,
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
        <JobsOn subject={name} only={(job) => job.kind === 'change-shared-cache'} />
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
              <Facts facts={{ Capacity: formatBytes(cache.capacityBytes), Mirror: cache.mirror ? 'Yes' : 'No' }} />
              <SsdList title="SSDs" ids={cache.disks} onReplace={change} />
            </Stack>
          </Grid.Col>
        </Grid>
      </Stack>
    </Section>
  );
}
