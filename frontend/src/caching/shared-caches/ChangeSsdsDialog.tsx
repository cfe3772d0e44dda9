import { Checkbox, Stack, Text } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { useDisks, usePools } from '../../api/queries';
import { DiskChoice } from '../../storage/disks/DiskChoice';
import { diskName } from '../../storage/disks/DiskName';
import { consentError, toWipe, WipeConsent } from '../../storage/disks/WipeConsent';
import { SsdWarnings } from '../../monitoring/health/SsdWarnings';
import { JobProgress } from '../../appliance/jobs/JobProgress';
import { FormDialog } from '../../ui/FormDialog';
import { Notice } from '../../ui/Notice';
import { notAnSsd, type SharedCache } from './sharedCaches';
import { useChange } from './useChange';

interface Props {
  cache: SharedCache;
  /** The ID of the one SSD that is to make way for another. Without it, any may come and go. */
  replacing?: string;
  startsMirrored: boolean;
  onClose: () => void;
}

export function ChangeSsdsDialog({ cache, replacing, startsMirrored, onClose }: Props): ReactNode {
  const { name } = cache;
  const disks = useDisks().data ?? [];
  const { job, change } = useChange(cache);
  const pools = usePools().data ?? [];
  const form = useForm({
    initialValues: {
      disks: replacing ? [] : cache.disks,
      mirror: startsMirrored,
      acceptUnprotected: false,
      wipeAgreed: [] as string[],
    },
    validate: {
      disks: isNotEmpty('Select an SSD.'),
      wipeAgreed: (agreed, values) => consentError(toWipe(disks, values.disks), agreed),
    },
  });
  const { disks: chosen, mirror, acceptUnprotected } = form.values;
  const writesBack =
    cache.virtualDisks.some(({ mode }) => mode === 'write-back') ||
    pools.some(({ defaultCache }) => defaultCache?.sharedCache === name && defaultCache.mode === 'write-back');
  const risksData = cache.mirror && !mirror && writesBack;
  const doomed = toWipe(disks, chosen);
  const old = disks.find(({ id }) => id === replacing);
  const ids = replacing ? cache.disks.flatMap((id) => (id === replacing ? chosen : id)) : chosen;

  return (
    <FormDialog
      title={old ? `Replace ${diskName(old)}` : `SSDs of ${name}`}
      size={720}
      submitLabel={replacing ? 'Replace' : 'Save'}
      form={form}
      status={job && <JobProgress job={job} />}
      submitDisabled={risksData && !acceptUnprotected}
      onSubmit={() =>
        change({ disks: ids, mirror, acceptUnprotected, wipe: doomed.length > 0 }, `The SSDs of ${name} are changed.`)
      }
      onClose={onClose}
    >
      <Text>
        Hosts go on working. Dirty data on an SSD that leaves is written back first.
        {cache.sizeBytes == null && ' Once all of its SSDs are larger ones, the cache grows.'}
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
      {!replacing && (
        <Checkbox
          label="Mirror the SSDs"
          description="In pairs, for half the capacity. Write-back is safe only with it."
          {...form.getInputProps('mirror', { type: 'checkbox' })}
        />
      )}
      {risksData && (
        <Notice tone="warning" title="One failed SSD will lose data">
          <Stack gap="xs">
            <Text>
              This cache is used in write-back. Writes that hosts were told are safe would have only one copy.
            </Text>
            <Checkbox
              color="red"
              label="I accept that risk"
              {...form.getInputProps('acceptUnprotected', { type: 'checkbox' })}
            />
          </Stack>
        </Notice>
      )}
      <SsdWarnings disks={chosen.length > 0 ? ids : []} mirror={mirror} />
      <WipeConsent doomed={doomed} {...form.getInputProps('wipeAgreed')} />
    </FormDialog>
  );
}
