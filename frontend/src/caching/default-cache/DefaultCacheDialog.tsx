import { NativeSelect, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { formatBytes } from '../../ui/format/size';
import { FormDialog } from '../../ui/FormDialog';
import { requestOf, typingErrors, valuesOfDefault, withSharing } from '../cache/cacheForm';
import { IoTypeField } from '../cache/IoTypeField';
import { LicenseOffer } from '../cache/LicenseOffer';
import { ModeField } from '../cache/ModeField';
import { SizeFields } from '../cache/SizeFields';
import type { SharedCache } from '../shared-caches/sharedCaches';

interface Props {
  pool: Schemas['Pool'];
  shared: SharedCache[];
  presets: Schemas['IoType'][];
  onClose: () => void;
}

export function DefaultCacheDialog({ pool, shared, presets, onClose }: Props): ReactNode {
  const form = useForm({ initialValues: valuesOfDefault(pool.defaultCache, shared), validate: typingErrors });
  const params = { path: { name: pool.name }, header: unchanged(pool) };
  return (
    <FormDialog
      title={`Default cache of ${pool.name}`}
      size={760}
      submitLabel="Save"
      form={form}
      onSubmit={(values) => unwrap(api.PATCH('/pools/{name}', { params, body: { defaultCache: requestOf(values) } }))}
      onClose={onClose}
    >
      <LicenseOffer />
      <Text>Each new virtual disk and clone in this pool gets this cache. Those that exist stay as they are.</Text>
      <NativeSelect
        label="Shared cache"
        data={shared.map(({ name, capacityBytes }) => ({
          value: name,
          label: `${name} (${formatBytes(capacityBytes)})`,
        }))}
        data-autofocus
        {...form.getInputProps('sharedCache')}
        onChange={(event) => form.setValues(withSharing(form.getValues(), event.currentTarget.value, shared))}
      />
      <IoTypeField form={form} presets={presets} />
      <ModeField form={form} isRbd={false} />
      <SizeFields name={pool.name} form={form} />
    </FormDialog>
  );
}
