import { Button, Checkbox, Group, NativeSelect, Radio } from '@mantine/core';
import type { UseFormReturnType } from '@mantine/form';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { SkipDefaultCacheField } from '../../caching/default-cache/SkipDefaultCacheField';
import { formatBytes, sizeText } from '../../ui/format/size';
import { NextStep } from '../../ui/NextStep';
import { SizeInput } from '../../ui/SizeInput';
import { poolOption } from '../pools/pools';
import type { CreateValues } from './createForm';
import { EXCLUSIVE_LABEL } from './ExclusiveDialog';
import { RbdFields } from './RbdFields';
import { wholeSectors } from './sizes';
import { OvercommitNotice, ThinField } from './ThinField';

interface Props {
  form: UseFormReturnType<CreateValues>;
  pools: Schemas['Pool'][];
  adoptable: Schemas['Disk'][];
}

/** Where a new virtual disk keeps its data. */
export function SourceFields(props: Props): ReactNode {
  const { source } = props.form.values;
  return (
    <>
      <Radio.Group label="Storage" {...props.form.getInputProps('source')}>
        <Group gap="md" mt={2}>
          <Radio value="pool" label="Carve from a pool" />
          <Radio value="disk" label="Adopt a disk with its data" />
          <Radio value="rbd" label="Use a Ceph RBD image" />
        </Group>
      </Radio.Group>
      {source === 'pool' && <Carving {...props} />}
      {source === 'disk' && <Adopting {...props} />}
      {source === 'rbd' && <RbdFields form={props.form} />}
    </>
  );
}

function Carving({ form, pools }: Props): ReactNode {
  if (pools.length === 0) {
    return (
      <NextStep to="/pools" label="Go to Pools">
        There is no pool yet.
      </NextStep>
    );
  }
  const pool = pools.find(({ name }) => name === form.values.pool);
  const freeBytes = pool?.freeBytes;
  const thin = form.getInputProps('thin', { type: 'checkbox' });
  return (
    <>
      <NativeSelect label="Pool" data={pools.map(poolOption)} {...form.getInputProps('pool')} />
      <SizeInput
        label="Size"
        {...form.getInputProps('sizeBytes')}
        inputContainer={(input) => (
          <Group gap="xs" wrap="nowrap" align="flex-start">
            <div style={{ flex: 1 }}>{input}</div>
            {!!freeBytes && (
              <Button variant="default" onClick={() => form.setFieldValue('sizeBytes', sizeText(freeBytes))}>
                All free space
              </Button>
            )}
          </Group>
        )}
      />
      <ThinField
        {...thin}
        onChange={(event) => {
          form.setFieldValue('thin', event.currentTarget.checked);
          form.clearFieldError('sizeBytes');
        }}
      />
      {form.values.thin && <OvercommitNotice pool={pool} moreBytes={wholeSectors(form.values.sizeBytes)} />}
      <SkipDefaultCacheField pool={pool} {...form.getInputProps('skipDefaultCache', { type: 'checkbox' })} />
    </>
  );
}

function Adopting({ form, adoptable }: Props): ReactNode {
  if (adoptable.length === 0) {
    return (
      <NextStep to="/disks" label="Go to Disks">
        No unused disk is registered.
      </NextStep>
    );
  }
  const chosen = adoptable.find((disk) => disk.id === form.values.adoptDisk);
  return (
    <>
      <NativeSelect
        label="Disk"
        description={`${chosen ? `It holds ${chosen.content.description}. ` : ''}Adopting changes no byte of it.`}
        data={[
          { value: '', label: 'Choose a disk' },
          ...adoptable.map((disk) => ({
            value: disk.id,
            label: `${disk.path} (${disk.media.toUpperCase()}, ${formatBytes(disk.sizeBytes)})`,
          })),
        ]}
        {...form.getInputProps('adoptDisk')}
      />
      <Checkbox
        label={EXCLUSIVE_LABEL}
        description="Write-back and a warm cache after restarts need this."
        {...form.getInputProps('exclusive', { type: 'checkbox' })}
      />
    </>
  );
}
