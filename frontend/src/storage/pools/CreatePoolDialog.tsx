import { Input, TextInput } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client';
import { useDisks } from '../../api/queries';
import { DiskChoice } from '../disks/DiskChoice';
import { diskName } from '../disks/DiskName';
import { type Disk, disksWithIds } from '../disks/disks';
import { consentError, toWipe, WipeConsent } from '../disks/WipeConsent';
import { Disclosure } from '../../ui/Disclosure';
import { FormDialog } from '../../ui/FormDialog';
import { type Layout, type LayoutValues, useLayout } from './layout';
import { LayoutFields, LayoutSummary } from './LayoutFields';
import { isRedundant, suggestedLevel } from './levels';
import { tooSmall } from './pools';

interface Values extends LayoutValues {
  name: string;
  spares: string[];
  wipeAgreed: string[];
}

const sparesOf = ({ raid, disks, spares }: Values): string[] =>
  isRedundant(raid || suggestedLevel(disks.length)) ? spares.filter((id) => !disks.includes(id)) : [];

export function CreatePoolDialog({ onClose }: { onClose: () => void }): ReactNode {
  const disks = useDisks().data ?? [];
  const doomed = (values: Values): Disk[] => toWipe(disks, [...values.disks, ...sparesOf(values)]);
  const form = useForm<Values>({
    initialValues: { name: '', disks: [], raid: '', spares: [], wipeAgreed: [] },
    validate: {
      name: isNotEmpty('Enter a name.'),
      disks: isNotEmpty('Select at least one disk.'),
      raid: (): string | null => layout.levelError,
      wipeAgreed: (agreed, values) => consentError(doomed(values), agreed),
    },
  });
  const layout: Layout = useLayout(disks, form.values);
  const { level, chosen } = layout;
  const spares = sparesOf(form.values);
  const offered = disks.filter((disk) => !disk.usedBy || chosen.includes(disk) || spares.includes(disk.id));

  function create(values: Values): Promise<unknown> {
    const wipe = doomed(values).length > 0;
    return unwrap(
      api.POST('/pools', { body: { name: values.name.trim(), raid: level, disks: values.disks, spares, wipe } }),
    );
  }

  return (
    <FormDialog
      title="Create pool"
      size={760}
      submitLabel="Create"
      form={form}
      status={<LayoutSummary layout={layout} />}
      onSubmit={create}
      onClose={onClose}
    >
      <TextInput label="Name" autoComplete="off" data-autofocus {...form.getInputProps('name')} />
      <LayoutFields form={form} layout={layout} offered={offered} />
      {isRedundant(level) && (
        <Disclosure
          label="Spares"
          field="spares"
          summary={
            disksWithIds(disks, spares).map(diskName).join(', ') ||
            'Optional. A spare takes the place of a failed disk by itself.'
          }
        >
          <DiskChoice
            label="Spares"
            disks={offered.filter((disk) => !chosen.includes(disk))}
            selected={spares}
            onChange={(ids) => form.setFieldValue('spares', ids)}
            unfit={(disk) => tooSmall(disk, layout.smallestBytes)}
          />
        </Disclosure>
      )}
      {form.errors.spares && <Input.Error role="alert">{form.errors.spares}</Input.Error>}
      <WipeConsent doomed={doomed(form.values)} {...form.getInputProps('wipeAgreed')} />
    </FormDialog>
  );
}
