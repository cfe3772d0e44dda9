import { Checkbox, SimpleGrid, TextInput } from '@mantine/core';
import type { UseFormReturnType } from '@mantine/form';
import type { ReactNode } from 'react';
import type { CreateValues } from './createForm';
import { EXCLUSIVE_LABEL } from './ExclusiveDialog';
import { TakeOverCheckbox } from './RbdLock';

/** Which Ceph RBD image a new virtual disk serves. */
export function RbdFields({ form }: { form: UseFormReturnType<CreateValues> }): ReactNode {
  const field = (name: string) => ({ autoComplete: 'off', spellCheck: false, ...form.getInputProps(`rbd.${name}`) });
  return (
    <>
      <TextInput
        label="Ceph configuration"
        description="A file on this appliance that names the monitors and leads to the user’s keyring."
        {...field('config')}
      />
      <SimpleGrid cols={3}>
        <TextInput label="Ceph user" placeholder="admin" {...field('user')} />
        <TextInput label="Ceph pool" {...field('pool')} />
        <TextInput label="Image" {...field('image')} />
      </SimpleGrid>
      <Checkbox
        label={EXCLUSIVE_LABEL}
        description="A warm cache after restarts needs this."
        {...form.getInputProps('exclusive', { type: 'checkbox' })}
      />
      <TakeOverCheckbox {...form.getInputProps('rbd.takeOver', { type: 'checkbox' })} />
    </>
  );
}
