import { Text } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { useDisks } from '../../api/queries';
import { DiskChoice } from '../disks/DiskChoice';
import { diskName } from '../disks/DiskName';
import { type Disk, isGlobalSpare } from '../disks/disks';
import { consentError, toWipe, WipeConsent } from '../disks/WipeConsent';
import { announceOutcome, followJob } from '../../appliance/jobs/jobs';
import { FormDialog } from '../../ui/FormDialog';
import { groupOf, type Pool, tooSmall } from './pools';

interface Props {
  pool: Pool;
  old: Disk;
  onClose: () => void;
}

/** A rebuild can take days, so nobody waits for it. */
async function startReplacement(pool: Pool, body: Schemas['Replacement'], done: string): Promise<void> {
  const { name } = pool;
  const job = await unwrap(
    api.POST('/pools/{name}/replacements', { params: { path: { name }, header: unchanged(pool) }, body }),
  );
  announceOutcome(followJob(job), done);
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
      onSubmit={(values) =>
        startReplacement(
          pool,
          { old: old.id, new: values.new, wipe: doomed.length > 0 },
          `${diskName(old)} of ${pool.name} is replaced.`,
        )
      }
      onClose={onClose}
    >
      <Text>
        {works
          ? 'This disk is copied to the new one, and stays in the pool until that is done. Leave it connected.'
          : 'The new disk is rebuilt from the others.'}{' '}
        Hosts go on working. A group grows once all its disks are replaced with larger ones.
      </Text>
      <DiskChoice
        label="Replacements"
        single
        disks={disks.filter(
          (disk) => !disk.usedBy || isGlobalSpare(disk) || [...pool.spares, form.values.new].includes(disk.id),
        )}
        selected={[form.values.new]}
        onChange={([id = '']) => form.setFieldValue('new', id)}
        unfit={(disk) => tooSmall(disk, groupOf(pool, old.id)?.memberBytes)}
        error={form.errors.new}
      />
      <WipeConsent doomed={doomed} {...form.getInputProps('wipeAgreed')} />
    </FormDialog>
  );
}

export function PutBackDialog({ pool, old, onClose }: Props): ReactNode {
  return (
    <FormDialog
      title={`Put back ${diskName(old)}`}
      submitLabel="Put back"
      form={useForm({ initialValues: {} })}
      onSubmit={() => startReplacement(pool, { old: old.id, new: old.id }, `${diskName(old)} is back in ${pool.name}.`)}
      onClose={onClose}
    >
      <Text>
        If it has missed no write, it rejoins at once. Otherwise it is rebuilt from the other disks while hosts go on
        working. If the disk itself was at fault, rather than a cable or a bay, replace it instead.
      </Text>
    </FormDialog>
  );
}

export function CallOffDialog({ pool, old, onClose }: Props): ReactNode {
  return (
    <FormDialog
      title={`Stop copying ${diskName(old)}`}
      submitLabel="Stop copying"
      form={useForm({ initialValues: {} })}
      onSubmit={() => startReplacement(pool, { old: old.id, new: old.id }, `${diskName(old)} stays in ${pool.name}.`)}
      onClose={onClose}
    >
      <Text>This disk stays in the pool, and the one that it was being copied to becomes unused.</Text>
    </FormDialog>
  );
}
