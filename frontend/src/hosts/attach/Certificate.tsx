import { Button, Group, Paper, Text } from '@mantine/core';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCertificate } from '../../api/queries';
import { formatDate } from '../../ui/format/time';
import { Facts } from '../../ui/Facts';
import { Loaded } from '../../ui/Loaded';
import { CERTIFICATE_FILE } from './nbd';

/** What the appliance shows to NBD hosts that ask for TLS. */
export function Certificate(): ReactNode {
  return (
    <Loaded query={useCertificate()}>
      {({ pem, sha256, subject, expires, selfSigned }) => (
        <Paper withBorder p="md">
          <Facts
            facts={{
              Certificate: `${subject}${selfSigned ? ', self-signed' : ''}`,
              'SHA-256': <Text ff="monospace">{sha256}</Text>,
              Expires: formatDate(expires),
            }}
          />
          <Group mt="md">
            <Button
              component="a"
              size="xs"
              variant="default"
              leftSection={<Download size={14} />}
              href={`data:application/x-pem-file,${encodeURIComponent(pem)}`}
              download={CERTIFICATE_FILE}
            >
              Download certificate
            </Button>
            {!selfSigned && (
              <Text c="dimmed">Hosts need the certificate of its root authority, which this file may lack.</Text>
            )}
          </Group>
        </Paper>
      )}
    </Loaded>
  );
}
