import { Button, Group, SimpleGrid } from '@mantine/core';
import type { ReactNode } from 'react';
import { sizeText } from '../../ui/format/size';
import { SizeInput } from '../../ui/SizeInput';
import { useAction } from '../../ui/useAction';
import { type CacheForm, joinsShared, OWN, refusalOf, requestOf } from './cacheForm';
import { fetchPreview, type Preview } from './queries';

export function SizeFields({ name, form, preview }: { name: string; form: CacheForm; preview?: Preview }): ReactNode {
  const most = useAction({
    mutationFn: async () => {
      const { largestSizeBytes } = await fetchPreview(name, { ...requestOf(form.values), sizeBytes: undefined });
      if (!largestSizeBytes) throw new Error('No cache fits these SSDs and the memory that is left.');
      return largestSizeBytes;
    },
    onSuccess: (bytes) => form.setFieldValue('sizeBytes', sizeText(bytes)),
    onError: (error) => form.setFieldError('sizeBytes', error.message),
  });

  function fill(): void {
    if (form.values.disks.length === 0) form.setFieldError('disks', 'Choose the SSDs first.');
    else most.mutate();
  }

  const field = (key: string) => ({ ...form.getInputProps(key), error: form.errors[key] ?? refusalOf(preview, key) });
  return (
    <>
      {form.values.sharedCache !== OWN && (
        <SimpleGrid cols={2}>
          <SizeInput
            label="Minimum share"
            placeholder="None"
            description="Kept for this virtual disk, however busy the others are."
            {...field('minShareBytes')}
          />
          <SizeInput
            label="Maximum share"
            placeholder="None"
            description="It never takes more of the shared cache."
            {...field('maxShareBytes')}
          />
        </SimpleGrid>
      )}
      <SimpleGrid style={{ gridTemplateColumns: joinsShared(form.values) ? '1fr 1fr' : '3fr 2fr' }}>
        {!joinsShared(form.values) && (
          <SizeInput
            label="Size"
            placeholder="The whole SSDs"
            description="A smaller size is spread evenly over the SSDs."
            {...field('sizeBytes')}
            inputContainer={(input) => (
              <Group gap="xs" wrap="nowrap" align="flex-start">
                <div style={{ flex: 1 }}>{input}</div>
                <Button variant="default" flex="none" px="sm" aria-busy={most.isPending} onClick={fill}>
                  The most allowed
                </Button>
              </Group>
            )}
          />
        )}
        <SizeInput
          label="Sequential bypass"
          placeholder="Off"
          description="Longer runs, such as backups, are not cached."
          {...field('sequentialBypassBytes')}
        />
      </SimpleGrid>
      <SizeInput
        label="Wear budget"
        placeholder="As the SSDs are rated, for five years"
        description="What the SSDs together may be written in a day, such as 500 GB, or “none”."
        {...field('wearBudgetBytesPerDay')}
      />
    </>
  );
}
