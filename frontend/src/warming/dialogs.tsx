import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../api/client';
import { formatBytes } from '../format/size';
import { announceOutcome, followJob } from '../jobs/jobs';
import { Notice } from '../ui/Notice';
import { LoadDialog } from './LoadDialog';
import { changePins, type Range } from './pins';

interface Props {
  disk: Schemas['VirtualDisk'];
  roomBytes: number;
  onClose: () => void;
}

export function WarmDialog({ disk: { name, sizeBytes }, ...dialog }: Props): ReactNode {
  async function warm(range: Range, bytesPerSecond?: number): Promise<void> {
    const options = { params: { path: { name } }, body: { ...range, bytesPerSecond } };
    const job = await unwrap(api.POST('/virtual-disks/{name}/ssd-cache/warm', options));
    announceOutcome(followJob(job), `The cache of ${name} is warmed.`);
  }
  const tooLarge = (
    <Notice tone="warning">
      The cache has room for {formatBytes(dialog.roomBytes)}, so only a part of this will stay in it.
    </Notice>
  );
  return (
    <LoadDialog
      {...dialog}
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

export function PinDialog({ disk: { name, sizeBytes }, ...dialog }: Props): ReactNode {
  async function pin(range: Range, bytesPerSecond?: number): Promise<void> {
    const job = await changePins(name, (ranges) => [...ranges, range], bytesPerSecond);
    announceOutcome(followJob(job), `The range of ${name} is pinned and loaded.`);
  }
  const tooLarge = <Notice tone="info">Up to {formatBytes(dialog.roomBytes)} more can be pinned.</Notice>;
  return (
    <LoadDialog
      {...dialog}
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
