import { Checkbox, List, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { count } from '../../ui/format/text';
import { Notice } from '../../ui/Notice';
import { type CacheForm, joinsShared } from './cacheForm';
import type { Preview } from './queries';

/** Each of these has a place of its own in the dialog. */
const SHOWN_ELSEWHERE = {
  codes: [
    'license-required',
    'disk-not-blank',
    'data-wiped',
    'mirror-required',
    'unprotected-write-back',
    'exclusive-required',
  ],
  fields: [
    'newSharedCache',
    'minShareBytes',
    'maxShareBytes',
    'sequentialBypassBytes',
    'dirtyLimitPercent',
    'writeBackBytesPerSecond',
    'wearBudgetBytesPerDay',
  ],
};

const HARMLESS = ['larger-than-virtual-disk', 'pins-reloaded'];

interface Props {
  form: CacheForm;
  disks: Schemas['Disk'][];
  preview: Preview;
}

/** What stands in the way of the request, and what it would cost. */
export function Findings({ form, disks, preview }: Props): ReactNode {
  const joins = joinsShared(form.values);
  const refusals = preview.refusals.filter(
    ({ code, field }) =>
      !SHOWN_ELSEWHERE.codes.includes(code) &&
      !SHOWN_ELSEWHERE.fields.includes(field ?? '') &&
      (joins || field !== 'sizeBytes') &&
      !(code === 'invalid-request' && field === 'disks'),
  );
  const warnings = preview.warnings.filter(({ code }) => !SHOWN_ELSEWHERE.codes.includes(code));
  const toErase = disks.filter(
    ({ id }) =>
      !joins && form.values.disks.includes(id) && preview.disks.some((choice) => choice.id === id && choice.needsWipe),
  );
  return (
    <>
      {refusals.map(({ detail }) => (
        <Notice key={detail} tone="bad">
          {detail}
        </Notice>
      ))}
      {toErase.length > 0 && (
        <Notice tone="warning" title="This destroys data">
          <Stack gap="xs">
            <List size="sm">
              {toErase.map((disk) => (
                <List.Item key={disk.id}>
                  {disk.path} holds {disk.content.description}.
                </List.Item>
              ))}
            </List>
            <Checkbox
              color="red"
              label={`Erase ${count(toErase.length, 'SSD')}`}
              {...form.getInputProps('wipe', { type: 'checkbox' })}
            />
          </Stack>
        </Notice>
      )}
      {warnings.map(({ code, detail }) => (
        <Notice key={detail} tone={HARMLESS.includes(code) ? 'info' : 'warning'}>
          {detail}
        </Notice>
      ))}
    </>
  );
}
