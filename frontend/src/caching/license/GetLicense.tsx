import { Group, Stack, Text } from '@mantine/core';
import { Upload } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { hasCode, messageOf } from '../../api/problem';
import { ActionButton } from '../../ui/actions';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';
import { useAction } from '../../ui/useAction';

const MAX_FILE_BYTES = 2 ** 20;

async function install(file: File): Promise<void> {
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is too large to be a licence.`);
  // The bytes go as they are: the service judges the file, whatever its encoding.
  await unwrap(api.PUT('/license', { body: {} as Schemas['LicenseFile'], bodySerializer: () => file })).catch(
    (error: unknown) => {
      throw hasCode(error, 'invalid-request') ? new Error(`${file.name} is not a licence. ${messageOf(error)}`) : error;
    },
  );
  notifyDone('The licence is installed.');
}

async function startEvaluation(): Promise<void> {
  await unwrap(api.POST('/license/evaluation'));
  notifyDone('The evaluation has started.');
}

/** Offers the evaluation, while there is one to be had, and an upload. It may stand inside a form. */
export function GetLicense({ license }: { license: Schemas['LicenseStatus'] }): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  const change = useAction({
    mutationFn: (file: File | null) => (file ? install(file) : startEvaluation()),
    onError: null,
  });
  const offerEvaluation = license.evaluationAvailable && license.state !== 'licensed';
  return (
    <Stack gap="sm">
      <Group gap="xs">
        {offerEvaluation && (
          <ActionButton loading={change.isPending && !change.variables} onClick={() => change.mutate(null)}>
            Start 90-day evaluation
          </ActionButton>
        )}
        <ActionButton
          variant="default"
          leftSection={<Upload size={16} />}
          loading={change.isPending && !!change.variables}
          onClick={() => picker.current?.click()}
        >
          Upload licence
        </ActionButton>
        <input
          ref={picker}
          type="file"
          hidden
          onChange={(event) => {
            const file = event.currentTarget.files?.[0];
            if (file) change.mutate(file);
            // So that choosing the same file again counts as a change.
            event.currentTarget.value = '';
          }}
        />
      </Group>
      <Text size="xs" c="dimmed">
        A licence is issued for this appliance’s serial, {license.serial}.
      </Text>
      {change.error && <Notice tone="bad">{change.error.message}</Notice>}
    </Stack>
  );
}
