import { Radio, SimpleGrid, Stack, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatBytes } from '../../ui/format/size';
import { count } from '../../ui/format/text';
import type { SharedCache } from '../shared-caches/sharedCaches';
import { type Advised, type CacheForm, NEW_SHARED, OWN, refusalOf, withAdvisedSize, withSharing } from './cacheForm';
import type { Preview } from './queries';

const TIGHT = { description: { margin: 0 }, label: { overflowWrap: 'anywhere' } } as const;

function describe({ capacityBytes, disks, mirror, state, virtualDisks }: SharedCache): string {
  const ssds = count(disks.length, mirror ? 'mirrored SSD' : 'SSD');
  const health = state === 'online' ? '' : ` It is ${state}.`;
  return `${formatBytes(capacityBytes)} on ${ssds}, used by ${count(virtualDisks.length, 'virtual disk')}.${health}`;
}

interface Props {
  form: CacheForm;
  shared: SharedCache[];
  advised?: Advised;
  preview?: Preview;
}

/** Whose SSDs the cache is on. */
export function SharingField({ form, shared, advised, preview }: Props): ReactNode {
  return (
    <Stack gap="sm">
      <Radio.Group
        label="Cache on"
        {...form.getInputProps('sharedCache')}
        onChange={(choice: string) =>
          form.setValues(withAdvisedSize(withSharing(form.getValues(), choice, shared), advised))
        }
      >
        <SimpleGrid cols={2} mt={2} verticalSpacing="xs">
          <Radio value={OWN} label="SSDs of its own" description="They serve no other virtual disk." styles={TIGHT} />
          <Radio
            value={NEW_SHARED}
            label="A new shared cache"
            description="Other virtual disks can use the same SSDs."
            styles={TIGHT}
          />
          {shared.map((cache) => (
            <Radio
              key={cache.id}
              value={cache.name}
              label={`Shared cache “${cache.name}”`}
              description={describe(cache)}
              styles={TIGHT}
            />
          ))}
        </SimpleGrid>
      </Radio.Group>
      {form.values.sharedCache === NEW_SHARED && (
        <TextInput
          label="Name of the shared cache"
          autoComplete="off"
          {...form.getInputProps('newSharedCache')}
          error={form.errors.newSharedCache ?? refusalOf(preview, 'newSharedCache')}
        />
      )}
    </Stack>
  );
}
