import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatBytes } from '../../ui/format/size';
import { ActionButton } from '../../ui/actions';
import type { OpenDialog } from '../../ui/Dialog';
import { Facts } from '../../ui/Facts';
import { Notice } from '../../ui/Notice';
import { Section } from '../../ui/Page';
import { FoundCacheFacts } from './found';
import { ImportAdoptedDialog } from './ImportAdoptedDialog';
import type { FoundAdopted } from './imports';

export function AdoptedCard({ found, open }: { found: FoundAdopted; open: OpenDialog }): ReactNode {
  const action = (
    <ActionButton
      disabledReason={!found.importable && found.reason}
      onClick={() => open((close) => <ImportAdoptedDialog found={found} onClose={close} />)}
    >
      Import
    </ActionButton>
  );
  return (
    <Section title={`Adopted disk ${found.name}`} actions={action}>
      <Stack>
        {found.reason && <Notice tone="warning">{found.reason}</Notice>}
        <Facts
          facts={{
            Size: formatBytes(found.sizeBytes),
            'Last seen at': found.lastPath,
            'State file': found.hasStateFile ? 'Found' : 'Not found',
            'SSD cache': <FoundCacheFacts cache={found.cache} />,
          }}
        />
      </Stack>
    </Section>
  );
}
