import { Checkbox, Radio, SimpleGrid, Stack, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { Notice } from '../../ui/Notice';
import { type CacheForm, type CacheValues, isUnprotected, joinsShared, refusalOf } from './cacheForm';
import type { Preview } from './queries';

const TIGHT = { description: { margin: 0 } };

function mirrorNote(values: CacheValues): string {
  if (joinsShared(values)) return `The shared cache is ${values.mirror ? '' : 'not '}mirrored.`;
  return values.mode === 'write-back'
    ? 'In pairs, for half the capacity. With a mirror, dirty data is lost only if both SSDs of a pair fail.'
    : 'In pairs, for half the capacity. Write-through is safe without it.';
}

/** The mode and the mirror, each with what it risks. */
export function ModeField({ form, preview, isRbd }: { form: CacheForm; preview?: Preview; isRbd: boolean }): ReactNode {
  const writesBack = form.values.mode === 'write-back';
  const settled = joinsShared(form.values);
  const field = (name: string) => ({
    autoComplete: 'off',
    maxLength: 40,
    ...form.getInputProps(name),
    error: form.errors[name] ?? refusalOf(preview, name),
  });

  function choose(mode: string): void {
    const before = form.getInitialValues();
    const mirror = settled ? form.values.mirror : mode === 'write-back' || (before.mirror && !joinsShared(before));
    form.setValues(
      mode === 'write-back' ? { mode, mirror, acceptUnprotected: false } : { mode: 'write-through', mirror },
    );
  }

  return (
    <Stack gap="sm">
      <Radio.Group label="Mode" {...form.getInputProps('mode')} onChange={choose}>
        <SimpleGrid cols={2} mt={2}>
          <Radio
            value="write-through"
            label="Write-through"
            description="Faster reads. Writes wait for the hard disks, so a failed SSD loses nothing."
            styles={TIGHT}
          />
          <Radio
            value="write-back"
            label="Write-back"
            disabled={isRbd}
            description={
              isRbd
                ? 'Not for an RBD image: an appliance that took it over would lack the newest data.'
                : 'Faster writes too. New data is “dirty”, on the SSDs alone, until it is written back.'
            }
            styles={TIGHT}
          />
        </SimpleGrid>
      </Radio.Group>
      <Checkbox
        label="Mirror the SSDs"
        description={mirrorNote(form.values)}
        disabled={settled}
        styles={TIGHT}
        {...form.getInputProps('mirror', { type: 'checkbox' })}
        onChange={(event) => form.setValues({ mirror: event.currentTarget.checked, acceptUnprotected: false })}
      />
      {isUnprotected(form.values) && (
        <Notice tone="warning" title="One failed SSD will lose data">
          <Stack gap="xs">
            <Text>
              Writes that hosts were told are safe would be gone, which can ruin a file system or a database. The
              virtual disk would be offline until you accept the loss.
            </Text>
            <Checkbox
              color="red"
              label="I accept that risk"
              {...form.getInputProps('acceptUnprotected', { type: 'checkbox' })}
            />
          </Stack>
        </Notice>
      )}
      {writesBack && (
        <SimpleGrid cols={2}>
          <TextInput
            label="Dirty limit"
            description="Of the capacity. Near it, hosts’ writes are slowed."
            inputMode="numeric"
            rightSection="%"
            {...field('dirtyLimitPercent')}
          />
          <TextInput
            label="Write-back rate"
            placeholder="No limit"
            description="The most to ask of the hard disks, such as 50 MB/s."
            {...field('writeBackBytesPerSecond')}
          />
        </SimpleGrid>
      )}
    </Stack>
  );
}
