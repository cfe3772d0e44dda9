import { Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { JobProgress } from '../../appliance/jobs/JobProgress';
import { formatBytes, parseSize, sizeText } from '../../ui/format/size';
import { FormDialog } from '../../ui/FormDialog';
import { SizeInput } from '../../ui/SizeInput';
import type { SharedCache } from './sharedCaches';
import { useChange } from './useChange';

export function ResizeDialog({ cache, onClose }: { cache: SharedCache; onClose: () => void }): ReactNode {
  const { name, sizeBytes, capacityBytes, largestSizeBytes } = cache;
  const { job, change } = useChange(cache);
  const form = useForm({
    initialValues: { sizeBytes: sizeBytes ? sizeText(sizeBytes) : '' },
    validate: { sizeBytes: (text) => (text.trim() ? parseSize(text).error : null) },
  });
  return (
    <FormDialog
      title={`Resize ${name}`}
      submitLabel="Resize"
      form={form}
      status={job && <JobProgress job={job} />}
      onSubmit={(values) =>
        change({ sizeBytes: parseSize(values.sizeBytes).bytes ?? 0 }, `The size of ${name} is set.`)
      }
      onClose={onClose}
    >
      <Text>
        It has {formatBytes(capacityBytes)}, and its SSDs can give {formatBytes(largestSizeBytes)}. Hosts go on working.
        A smaller cache drops its coldest data.
      </Text>
      <SizeInput
        label="Size"
        placeholder="The whole SSDs"
        description="Without a size, it also grows by itself once all of its SSDs are larger ones."
        data-autofocus
        {...form.getInputProps('sizeBytes')}
      />
    </FormDialog>
  );
}
