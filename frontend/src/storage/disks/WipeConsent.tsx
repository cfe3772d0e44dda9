import { Checkbox, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Notice } from '../../ui/Notice';
import { diskName } from './DiskName';
import { describeContent, type Disk, holdsData } from './disks';

/** Those of the disks with the IDs `chosen` whose data would be overwritten. */
export function toWipe(disks: Disk[], chosen: string[]): Disk[] {
  return disks.filter((disk) => chosen.includes(disk.id) && !disk.usedBy && holdsData(disk));
}

/** Consent is to the wiping of particular disks, so it lapses when another disk with data joins them. */
export function consentError(doomed: Disk[], agreed: string[]): string | null {
  return doomed.every((disk) => agreed.includes(disk.id)) ? null : 'Agree to this, or choose other disks.';
}

interface Props {
  doomed: Disk[];
  /** The IDs of the disks that may be wiped: a form's field `wipeAgreed`. */
  value?: string[];
  onChange: (agreed: string[]) => void;
  error?: ReactNode;
}

export function WipeConsent({ doomed, value = [], onChange, error }: Props): ReactNode {
  if (doomed.length === 0) return null;
  const agreed = !consentError(doomed, value);
  return (
    <Notice tone="warning" title="Data will be lost">
      <Stack gap="xs">
        {doomed.map((disk) => (
          <Text key={disk.id}>
            <b>{diskName(disk)}</b>: {describeContent(disk)}.
          </Text>
        ))}
        <Checkbox
          label="Overwrite this data. It cannot be recovered."
          data-path="wipeAgreed"
          error={error}
          checked={agreed}
          onChange={() => onChange(agreed ? [] : doomed.map((disk) => disk.id))}
        />
      </Stack>
    </Notice>
  );
}
