import { NativeSelect, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import { skipToken, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { absent, unchanged } from '../../api/conditions';
import { RateInput } from '../../caching/warming/RateInput';
import { IntervalSelect, RetentionFields } from '../../storage/snapshots/fields';
import { ReserveNotice } from '../../storage/snapshots/ReserveNotice';
import { keepsLess, retentionOf, retentionValues, SUGGESTED_RETENTION } from '../../storage/snapshots/retention';
import { formatBytes, parseRate, RATE_ERROR, sizeText } from '../../ui/format/size';
import { FormDialog } from '../../ui/FormDialog';
import { Loading } from '../../ui/Loaded';
import { NextStep } from '../../ui/NextStep';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';
import { fetchPeerPools, PEERS_PATH, usePeers } from '../peers/peers';
import { type Replication, startRun } from './replication';

interface Props {
  disk: Schemas['VirtualDisk'];
  replication?: Replication;
  onClose: () => void;
}

export function ReplicationDialog({ disk, replication, onClose }: Props): ReactNode {
  const { name } = disk;
  const peers = usePeers().data;
  const form = useForm({
    initialValues: {
      peer: replication?.peer ?? '',
      pool: replication?.pool ?? '',
      everyMinutes: replication ? String(replication.everyMinutes ?? '') : '60',
      bytesPerSecond: replication?.bytesPerSecond ? `${sizeText(replication.bytesPerSecond)}/s` : '',
      keep: retentionValues(replication?.keep ?? SUGGESTED_RETENTION),
    },
    validate: { bytesPerSecond: (text) => (text.trim() !== '' && parseRate(text).error ? RATE_ERROR : null) },
  });
  const chosen = peers?.find((each) => each.name === form.values.peer) ?? peers?.[0];
  const peer = chosen?.name ?? '';
  // The rest can be changed while the peer is away, and its replica stays in the pool that it is in.
  const settled = peer === replication?.peer && !!replication.snapshot;
  const pools = useQuery({
    queryKey: ['peer-pools', peer],
    queryFn: chosen ? () => fetchPeerPools(chosen) : skipToken,
    enabled: (query) => !settled && query.state.data === undefined,
    gcTime: 0,
  });
  const pool = settled
    ? replication.pool
    : (pools.data?.find((offered) => offered.name === form.values.pool) ?? pools.data?.[0])?.name;

  async function save(values: typeof form.values): Promise<void> {
    const body = {
      peer,
      pool: pool ?? '',
      everyMinutes: Number(values.everyMinutes) || undefined,
      bytesPerSecond: parseRate(values.bytesPerSecond).bytes,
      keep: retentionOf(values.keep),
    };
    const params = { path: { name }, header: replication ? unchanged(replication) : absent(disk) };
    const saved = await unwrap(api.PUT('/virtual-disks/{name}/replication', { params, body }));
    // With an interval, the first run starts by itself.
    if (!replication && !saved.everyMinutes) await startRun(saved);
    notifyDone(replication ? `The replication of ${name} is saved.` : `${name} is being replicated to ${peer}.`);
  }

  return (
    <FormDialog
      title={replication ? `Change the replication of ${name}` : `Replicate ${name}`}
      size={560}
      form={form}
      submitLabel={replication ? 'Save' : 'Replicate'}
      submitDisabled={!pool}
      onSubmit={save}
      onClose={onClose}
    >
      {!replication && (
        <Text c="dimmed">
          A peer keeps a read-only copy of {name}, which can be promoted to take its place. Each run takes a snapshot,
          and after the first sends only what has changed. Other snapshots stay here.
        </Text>
      )}
      {!peers && <Loading />}
      {peers?.length === 0 && (
        <NextStep to={PEERS_PATH} label="Go to Peers">
          Add the other appliance as a peer first.
        </NextStep>
      )}
      {!!peers?.length && (
        <>
          <NativeSelect
            label="Peer"
            data={peers.map((each) => each.name)}
            data-autofocus
            {...form.getInputProps('peer')}
            value={peer}
          />
          {!settled && pools.isPending && <Loading />}
          {!settled && (pools.error ?? pools.data?.length === 0) && (
            <NextStep tone="warning" to={PEERS_PATH} label="Go to Peers">
              {pools.error?.message ?? `${peer} has no pool online. Create one in its console.`}
            </NextStep>
          )}
          {!settled && !!pools.data?.length && (
            <NativeSelect
              label="Pool there"
              data={pools.data.map((each) => ({
                value: each.name,
                label: `${each.name} (${formatBytes(each.freeBytes)} free)`,
              }))}
              {...form.getInputProps('pool')}
              value={pool}
            />
          )}
          <IntervalSelect
            setMinutes={replication?.everyMinutes}
            none="Only now, and when asked"
            description="What hosts have written since the last run is lost if this appliance is."
            {...form.getInputProps('everyMinutes')}
          />
          <RateInput description="The most to send, such as 50 MB/s." {...form.getInputProps('bytesPerSecond')} />
          <RetentionFields label="Snapshots to keep there" form={form} />
          {replication && keepsLess(replication.keep, retentionOf(form.values.keep)) && (
            <Notice tone="warning">
              With an admin’s token, the next run deletes the others there. A replication token cannot lower what is
              kept: use Change retention on the replica’s page too.
            </Notice>
          )}
          <ReserveNotice disks={[disk]} />
        </>
      )}
    </FormDialog>
  );
}
