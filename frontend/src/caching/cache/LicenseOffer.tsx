import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLicense } from '../../api/queries';
import { GetLicense } from '../license/GetLicense';
import { Notice } from '../../ui/Notice';

/** Shown only while there is no licence in force. */
export function LicenseOffer(): ReactNode {
  const license = useLicense().data;
  if (license?.state !== 'none' && license?.state !== 'expired') return null;
  return (
    <Notice tone="info" title="SSD caching needs a licence">
      <Stack gap="xs">
        {license.state === 'expired' && <Text>The last one has expired. Caches keep working, but cannot grow.</Text>}
        <GetLicense license={license} />
      </Stack>
    </Notice>
  );
}
