import { Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import type { Cache } from '../cache/queries';
import { formatBytes, parseRate } from '../../ui/format/size';
import { announceOutcome, followJob } from '../../appliance/jobs/jobs';
import { FormDialog } from '../../ui/FormDialog';
import { Notice } from '../../ui/Notice';
import { LoadDialog } from './LoadDialog';
import { type Pins, type Range, setPins } from './pins';
import { rateErrors } from './rangeForm';
import { RateInput } from './RateInput';

interface Props {
  disk: Schemas['VirtualDisk'];
  onClose: () => void;
}

export function WarmDialog({ disk: { name, sizeBytes }, cache, onClose }: Props & { cache: Cache }): ReactNode {
  async function warm(range: Range, bytesPerSecond?: number): Promise<void> {
    const options = { params: { path: { name }, header: unchanged(cache) }, body: { ...range, bytesPerSecond } };
    const job = await unwrap(api.POST('/virtual-disks/{name}/ssd-cache/warm', options));
    announceOutcome(followJob(job), `The cache of ${name} is warmed.`);
  }
  const tooLarge = (
    <Notice tone="warning">
      The cache has room for {formatBytes(cache.largestCapacityBytes)}, so only a part of this will stay in it.
    </Notice>
  );
  return (
    <LoadDialog
      roomBytes={cache.largestCapacityBytes}
      onClose={onClose}
      title={`Warm ${name}`}
      submitLabel="Warm now"
      diskBytes={sizeBytes}
      tooLarge={tooLarge}
      onSubmit={warm}
    >
      Copies the whole disk, or a range, to the SSDs by large sequential reads. Hosts go on working, and you can cancel
      it.
    </LoadDialog>
  );
}

export function PinDialog({ disk: { name, sizeBytes }, pins, onClose }: Props & { pins: Pins }): ReactNode {
  const roomBytes = pins.limitBytes - pins.pinnedBytes;
  async function pin(range: Range, bytesPerSecond?: number): Promise<void> {
    const job = await setPins(name, pins, [...pins.ranges, range], bytesPerSecond);
    announceOutcome(followJob(job), `The range of ${name} is pinned and loaded.`);
  }
  const tooLarge = <Notice tone="info">Up to {formatBytes(roomBytes)} more can be pinned.</Notice>;
  return (
    <LoadDialog
      roomBytes={roomBytes}
      onClose={onClose}
      title={`Pin a range of ${name}`}
      submitLabel="Pin"
      diskBytes={sizeBytes}
      tooLarge={tooLarge}
      onSubmit={pin}
    >
      The range is widened to whole blocks and copied to the SSDs. It stays there, across restarts too, until you unpin
      it.
    </LoadDialog>
  );
}

export function LoadPinsDialog({ disk: { name }, pins, onClose }: Props & { pins: Pins }): ReactNode {
  const form = useForm({ initialValues: { bytesPerSecond: '' }, validate: rateErrors });
  async function load({ bytesPerSecond }: typeof form.values): Promise<void> {
    const job = await setPins(name, pins, pins.ranges, parseRate(bytesPerSecond).bytes);
    announceOutcome(followJob(job), `The pinned ranges of ${name} are loaded.`);
  }
  return (
    <FormDialog
      title={`Load the pinned ranges of ${name}`}
      submitLabel="Load"
      form={form}
      onSubmit={load}
      onClose={onClose}
    >
      <Text c="dimmed">{formatBytes(pins.pinnedBytes - pins.loadedBytes)} of them is not on the SSDs.</Text>
      <RateInput data-autofocus {...form.getInputProps('bytesPerSecond')} />
    </FormDialog>
  );
}
