import { Checkbox, List, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../api/client';
import { disksWithIds } from '../disks/disks';
import { formatBytes } from '../format/size';
import { count } from '../format/text';
import { Notice } from '../ui/Notice';
import { type CacheForm, joinsShared, NEW_SHARED, OWN } from './cacheForm';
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
  fields: ['minShareBytes', 'maxShareBytes', 'sequentialBypassBytes', 'dirtyLimitPercent', 'writeBackBytesPerSecond'],
};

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
  const warnings = preview.warnings.filter(
    ({ code }) =>
      !SHOWN_ELSEWHERE.codes.includes(code) && (form.values.sharedCache === OWN || code !== 'larger-than-virtual-disk'),
  );
  const toErase = disks.filter(
    ({ id }) =>
      !joins && form.values.disks.includes(id) && preview.disks.some((choice) => choice.id === id && choice.needsWipe),
  );
  const sizes = disksWithIds(disks, form.values.disks).map((disk) => disk.sizeBytes);
  const unequal = form.values.sharedCache === NEW_SHARED && Math.max(...sizes) > 1.01 * Math.min(...sizes);
  return (
    <>
      {unequal && (
        <Notice tone="warning">
          In a shared cache each SSD counts as the smallest, {formatBytes(Math.min(...sizes))}, so it may hold less than
          the summary says.
        </Notice>
      )}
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
        <Notice key={detail} tone={code === 'larger-than-virtual-disk' ? 'info' : 'warning'}>
          {detail}
        </Notice>
      ))}
    </>
  );
}
