import { Text } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import { type ReactNode, useState } from 'react';
import { api, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { useDisks } from '../../api/queries';
import { DiskChoice } from '../../storage/disks/DiskChoice';
import { diskName } from '../../storage/disks/DiskName';
import { consentError, toWipe, WipeConsent } from '../../storage/disks/WipeConsent';
import { SsdWarnings } from '../../monitoring/health/SsdWarnings';
import { JobProgress } from '../../appliance/jobs/JobProgress';
import { awaitBriefly, followJob, type Job } from '../../appliance/jobs/jobs';
import { FormDialog } from '../../ui/FormDialog';
import { notAnSsd, type SharedCache } from './sharedCaches';

interface Props {
  cache: SharedCache;
  /** The ID of the one SSD that is to make way for another. Without it, any may come and go. */
  replacing?: string;
  onClose: () => void;
}

export function ChangeSsdsDialog({ cache, replacing, onClose }: Props): ReactNode {
  const { name } = cache;
  const disks = useDisks().data ?? [];
  const [job, setJob] = useState<Job | null>(null);
  const form = useForm({
    initialValues: { disks: replacing ? [] : cache.disks, wipeAgreed: [] as string[] },
    validate: {
      disks: isNotEmpty('Select an SSD.'),
      wipeAgreed: (agreed, values) => consentError(toWipe(disks, values.disks), agreed),
    },
  });
  const chosen = form.values.disks;
  const doomed = toWipe(disks, chosen);
  const old = disks.find(({ id }) => id === replacing);
  const ids = replacing ? cache.disks.flatMap((id) => (id === replacing ? chosen : id)) : chosen;

  async function apply(): Promise<void> {
    const params = { path: { name }, header: unchanged(cache) };
    const body = { disks: ids, wipe: doomed.length > 0 };
    const started = await unwrap(api.PATCH('/shared-caches/{name}', { params, body }));
    const ending = followJob(started, setJob).finally(() => setJob(null));
    await awaitBriefly(ending, `The SSDs of ${name} are changed.`, 'under Shared Caches');
  }

  return (
    <FormDialog
      title={old ? `Replace ${diskName(old)}` : `SSDs of ${name}`}
      size={720}
      submitLabel={replacing ? 'Replace' : 'Save'}
      form={form}
      status={job && <JobProgress job={job} />}
      onSubmit={apply}
      onClose={onClose}
    >
      <Text>
        Hosts go on working. Dirty data on an SSD that leaves is written back first.
        {cache.mirror && !replacing && ' The SSDs are mirrored, so they come and go in pairs.'}
      </Text>
      <DiskChoice
        label="SSDs"
        single={replacing !== undefined}
        disks={disks.filter(
          ({ id, usedBy }) => !usedBy || chosen.includes(id) || (!replacing && cache.disks.includes(id)),
        )}
        selected={chosen}
        onChange={(ids) => form.setFieldValue('disks', ids)}
        unfit={notAnSsd}
        error={form.errors.disks}
      />
      <SsdWarnings disks={chosen.length > 0 ? ids : []} mirror={cache.mirror} />
      <WipeConsent doomed={doomed} {...form.getInputProps('wipeAgreed')} />
    </FormDialog>
  );
}
