import { Input, Stack, Text, TextInput } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, unwrap } from '../api/client';
import { useDisks } from '../api/queries';
import { DiskChoice } from '../disks/DiskChoice';
import { diskName } from '../disks/DiskName';
import { type Disk, disksWithIds } from '../disks/disks';
import { consentError, toWipe, WipeConsent } from '../disks/WipeConsent';
import { formatBytes } from '../format/size';
import { Disclosure } from '../ui/Disclosure';
import { FormDialog } from '../ui/FormDialog';
import { Notice } from '../ui/Notice';
import { LevelField } from './LevelField';
import { isRedundant, type Level, levelLabel, suggestedLevel, unmetNeed, usableBytes, wastedBytes } from './levels';
import { tooSmall } from './pools';

interface Values {
  name: string;
  disks: string[];
  /** Until one is chosen, it follows the number of disks. */
  raid: Level | '';
  spares: string[];
  wipeAgreed: string[];
}

const levelOf = ({ raid, disks }: Values): Level => raid || suggestedLevel(disks.length);

const sparesOf = (values: Values): string[] =>
  isRedundant(levelOf(values)) ? values.spares.filter((id) => !values.disks.includes(id)) : [];

function levelError(values: Values): string | null {
  const need = values.disks.length > 0 && unmetNeed(levelOf(values), values.disks.length);
  return need ? `${levelLabel(levelOf(values))} needs ${need}.` : null;
}

function describePairs(chosen: Disk[]): string {
  const names = chosen.map(diskName);
  return names.flatMap((name, index) => (index % 2 === 0 ? `${name} and ${names[index + 1]}` : [])).join('; ');
}

export function CreatePoolDialog({ onClose }: { onClose: () => void }): ReactNode {
  const disks = useDisks().data ?? [];
  const doomed = (values: Values): Disk[] => toWipe(disks, [...values.disks, ...sparesOf(values)]);
  const form = useForm<Values>({
    initialValues: { name: '', disks: [], raid: '', spares: [], wipeAgreed: [] },
    validate: {
      name: isNotEmpty('Enter a name.'),
      disks: isNotEmpty('Select at least one disk.'),
      raid: (_, values) => levelError(values),
      wipeAgreed: (agreed, values) => consentError(doomed(values), agreed),
    },
  });
  const [level, spares] = [levelOf(form.values), sparesOf(form.values)];
  const chosen = disksWithIds(disks, form.values.disks);
  const offered = disks.filter((disk) => !disk.usedBy || chosen.includes(disk) || spares.includes(disk.id));
  const sizes = chosen.map((disk) => disk.sizeBytes);
  const smallest = sizes.length > 0 ? Math.min(...sizes) : null;
  const complete = !unmetNeed(level, sizes.length);
  const wasted = complete ? wastedBytes(level, sizes) : 0;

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
      status={
        complete && (
          <Text c={isRedundant(level) ? undefined : 'var(--hb-warning)'}>
            <b>About {formatBytes(usableBytes(level, sizes))}</b> as {levelLabel(level)}
            {isRedundant(level) ? '.' : ': losing one disk loses the pool.'}
            {wasted > 0 && (
              <Text span c="var(--hb-warning)">
                {' '}
                {formatBytes(wasted)} stays unused.
              </Text>
            )}
          </Text>
        )
      }
      onSubmit={create}
      onClose={onClose}
    >
      <TextInput label="Name" autoComplete="off" data-autofocus {...form.getInputProps('name')} />
      <Stack gap={6}>
        <Text fw={560}>Disks</Text>
        <DiskChoice
          label="Unused disks"
          disks={offered}
          selected={form.values.disks}
          onChange={(ids) => {
            form.setFieldValue('disks', ids);
            form.clearFieldError('raid');
          }}
          error={form.errors.disks}
        />
      </Stack>
      <LevelField
        sizes={sizes}
        value={level}
        onChange={(raid) => form.setFieldValue('raid', raid)}
        error={form.errors.raid}
      />
      {complete && level === 'raid10' && (
        <Notice tone="info">Disks are paired in the order that you selected them: {describePairs(chosen)}.</Notice>
      )}
      {wasted > 0 && (
        <Notice tone="warning" title="The disks are unequal">
          Each counts as the smallest, {formatBytes(smallest ?? 0)}, which leaves {formatBytes(wasted)} unused.
        </Notice>
      )}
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
            unfit={(disk) => tooSmall(disk, smallest)}
          />
        </Disclosure>
      )}
      {form.errors.spares && <Input.Error role="alert">{form.errors.spares}</Input.Error>}
      <WipeConsent doomed={doomed(form.values)} {...form.getInputProps('wipeAgreed')} />
    </FormDialog>
  );
}
