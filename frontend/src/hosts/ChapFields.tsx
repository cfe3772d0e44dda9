import { Button, Group, Stack, Text, TextInput } from '@mantine/core';
import type { UseFormReturnType } from '@mantine/form';
import type { ReactNode } from 'react';
import { CopyButton } from '../ui/Copy';
import { Notice } from '../ui/Notice';
import type { ChapField, ExportValues } from './exportForm';
import { generateSecret, hasUnseenCharacters, suitsWindows } from './secret';

const LABELS = { chap: 'CHAP', mutualChap: 'Mutual CHAP' };

interface Props<Values> {
  form: UseFormReturnType<Values>;
  field: ChapField;
  /** Whether the appliance has a secret for it already. */
  stored: boolean;
}

export function ChapFields<Values extends ExportValues>({ form, field, stored }: Props<Values>): ReactNode {
  const label = LABELS[field];
  const { secret } = form.values[field];
  const secretProps = form.getInputProps(`${field}.secret`);
  // In the clear: it must be copied to the hosts now, and a browser would fill a password field with the admin's own.
  const typed = { autoComplete: 'off', autoCapitalize: 'off', spellCheck: false };
  return (
    <Stack gap={4}>
      <Group gap="xs" align="flex-start" wrap="nowrap">
        <TextInput label={`${label} user`} flex={2} {...typed} {...form.getInputProps(`${field}.user`)} />
        <TextInput
          label={`${label} secret`}
          flex={4}
          styles={{ input: { fontFamily: secret === '' ? undefined : 'var(--mantine-font-family-monospace)' } }}
          placeholder={stored ? 'Empty keeps the stored one' : undefined}
          rightSection={secret !== '' && <CopyButton text={secret} what={`the ${label} secret`} />}
          inputContainer={(input) => (
            <Group gap="xs" wrap="nowrap" align="baseline" grow preventGrowOverflow={false}>
              {input}
              <Button
                variant="default"
                flex="none"
                aria-label={`Generate a ${label} secret`}
                onClick={() => (secretProps.onChange as (value: string) => void)(generateSecret())}
              >
                Generate
              </Button>
            </Group>
          )}
          {...typed}
          {...secretProps}
        />
      </Group>
      {hasUnseenCharacters(secret) && (
        <Notice tone="warning">
          The {label} secret begins or ends with a space, or holds a character that cannot be seen. Hosts must then have
          that too. If it came along with pasting, delete it.
        </Notice>
      )}
      {secret !== '' && (
        <Text size="xs" c="dimmed">
          Copy the secret now: it is never shown again.
          {!suitsWindows(secret) && ' Windows takes only secrets of 12 to 16 ASCII characters.'}
        </Text>
      )}
    </Stack>
  );
}
