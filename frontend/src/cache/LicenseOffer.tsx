import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLicense } from '../api/queries';
import { GetLicense } from '../license/GetLicense';
import { Notice } from '../ui/Notice';
import type { Preview } from './queries';

/** Shown only while the request is refused for want of a licence. */
export function LicenseOffer({ preview }: { preview: Preview }): ReactNode {
  const license = useLicense().data;
  if (!license || !preview.refusals.some((refusal) => refusal.code === 'license-required')) return null;
  return (
    <Notice tone="info" title="SSD caching needs a licence">
      <Stack gap="xs">
        {license.state === 'expired' && <Text>The last one has expired. Caches keep working, but cannot grow.</Text>}
        <GetLicense license={license} />
      </Stack>
    </Notice>
  );
}
