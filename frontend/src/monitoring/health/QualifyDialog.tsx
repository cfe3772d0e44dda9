import { NativeSelect, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { diskName } from '../../storage/disks/DiskName';
import { describeContent, type Disk, holdsData } from '../../storage/disks/disks';
import { formatBytes } from '../../ui/format/size';
import { announceOutcome, followJob } from '../../appliance/jobs/jobs';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import { Facts } from '../../ui/Facts';
import { Notice } from '../../ui/Notice';

const LENGTHS = [
  { value: '60', label: 'Full: 20 to 40 minutes' },
  { value: '6', label: 'Short: 2 to 4 minutes, which may flatter an SSD' },
];

/** `disk` is as it was when the dialog opened, so consent covers only what the dialog shows. */
export function QualifyDialog({ disk, onClose }: { disk: Disk; onClose: () => void }): ReactNode {
  const [roundSeconds, setRoundSeconds] = useState('60');
  const name = diskName(disk);

  async function start(): Promise<void> {
    const body = { confirm: disk.path, wipe: holdsData(disk), roundSeconds: Number(roundSeconds) };
    const job = await unwrap(
      api.POST('/disks/{id}/qualifications', { params: { path: { id: disk.id }, header: unchanged(disk) }, body }),
    );
    announceOutcome(followJob(job), `The qualification of ${name} has ended.`);
  }

  return (
    <DestructiveDialog
      title={`Qualify ${name}`}
      confirmLabel="Erase and qualify"
      typeToConfirm={name}
      onConfirm={start}
      onClose={onClose}
    >
      <Notice tone="warning" title="This destroys all data on the disk">
        {holdsData(disk) && <b>{describeContent(disk)}. </b>}
        It is overwritten several times, which uses a little of an SSD’s life, and is left blank.
      </Notice>
      <Facts
        facts={{
          Path: disk.path,
          Size: formatBytes(disk.sizeBytes),
          Model: disk.model,
          Serial: disk.serial,
          Bay: disk.bay,
        }}
      />
      <NativeSelect
        label="Length"
        description="Besides the time that it takes to fill the disk twice."
        data={LENGTHS}
        value={roundSeconds}
        onChange={(event) => setRoundSeconds(event.currentTarget.value)}
      />
      <Text c="dimmed">Nothing else can use the disk until the run ends or is cancelled.</Text>
    </DestructiveDialog>
  );
}
