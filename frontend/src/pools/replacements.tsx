import { Text } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../api/client';
import { useDisks } from '../api/queries';
import { DiskChoice } from '../disks/DiskChoice';
import { diskName } from '../disks/DiskName';
import type { Disk } from '../disks/disks';
import { consentError, toWipe, WipeConsent } from '../disks/WipeConsent';
import { announceOutcome, followJob } from '../jobs/jobs';
import { FormDialog } from '../ui/FormDialog';
import { Notice } from '../ui/Notice';
import { type Pool, tooSmall } from './pools';

interface Props {
  pool: Pool;
  old: Disk;
  onClose: () => void;
}

/** A rebuild can take days, so nobody waits for it. */
async function startReplacement(name: string, body: Schemas['Replacement']): Promise<void> {
  const job = await unwrap(api.POST('/pools/{name}/replacements', { params: { path: { name } }, body }));
  announceOutcome(followJob(job), `A disk of ${name} is rebuilt.`);
}

export function ReplaceDialog({ pool, old, onClose }: Props): ReactNode {
  const disks = useDisks().data ?? [];
  const form = useForm({
    initialValues: { new: '', wipeAgreed: [] as string[] },
    validate: {
      new: isNotEmpty('Select a disk.'),
      wipeAgreed: (agreed, values) => consentError(toWipe(disks, [values.new]), agreed),
    },
  });
  const doomed = toWipe(disks, [form.values.new]);
  const works = pool.members.some(({ id, state }) => id === old.id && state === 'online');
  return (
    <FormDialog
      title={`Replace ${diskName(old)}`}
      size={720}
      submitLabel="Replace"
      form={form}
      onSubmit={(values) => startReplacement(pool.name, { old: old.id, new: values.new, wipe: doomed.length > 0 })}
      onClose={onClose}
    >
      <Text>The new disk is rebuilt from the others, while hosts go on working.</Text>
      {works && (
        <Notice tone="warning">
          This disk still works. It leaves the pool at once, so the pool survives one failure fewer until the rebuild
          ends.
        </Notice>
      )}
      <DiskChoice
        label="Replacements"
        single
        disks={disks.filter(({ id, usedBy }) => !usedBy || pool.spares.includes(id) || id === form.values.new)}
        selected={[form.values.new]}
        onChange={([id = '']) => form.setFieldValue('new', id)}
        unfit={(disk) => tooSmall(disk, pool.memberBytes)}
        error={form.errors.new}
      />
      <WipeConsent doomed={doomed} {...form.getInputProps('wipeAgreed')} />
    </FormDialog>
  );
}

export function RebuildDialog({ pool, old, onClose }: Props): ReactNode {
  return (
    <FormDialog
      title={`Rebuild ${diskName(old)}`}
      submitLabel="Rebuild"
      form={useForm({ initialValues: {} })}
      onSubmit={() => startReplacement(pool.name, { old: old.id, new: old.id })}
      onClose={onClose}
    >
      <Text>
        What it holds is out of date, so it is overwritten from the other disks while hosts go on working. If the disk
        itself was at fault, rather than a cable or a bay, replace it instead.
      </Text>
    </FormDialog>
  );
}
