import { Radio, type RadioGroupProps, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { humanize } from '../../ui/format/text';
import { Tag } from '../../ui/badges';
import { type Role, useUser } from './session';

/** From the least rights to the most. */
const ROLES: { role: Role; may: string }[] = [
  { role: 'viewer', may: 'Sees storage and statistics, and changes nothing.' },
  { role: 'support', may: 'Reads everything, users and tokens too, and makes support bundles. Changes nothing.' },
  { role: 'admin', may: 'Does everything.' },
];

const PEER_ROLE = {
  role: 'replication',
  may: 'For another Hotblock, which sends replicas here with it. It can do nothing else.',
} as const;

/** Offers the roles up to the user's own, and to an admin who makes a token, that of a peer. */
export function RoleInput({
  forToken,
  ...props
}: Omit<RadioGroupProps, 'children'> & { forToken?: boolean }): ReactNode {
  const own = useUser().role;
  const lesser = ROLES.slice(0, ROLES.findIndex(({ role }) => role === own) + 1);
  const offered = forToken && own === 'admin' ? [...lesser, PEER_ROLE] : lesser;
  return (
    <Radio.Group label="Role" {...props}>
      <Stack gap="xs" my={4}>
        {offered.map(({ role, may }) => (
          <Radio key={role} value={role} label={humanize(role)} description={may} />
        ))}
      </Stack>
    </Radio.Group>
  );
}

export function RoleTag({ role }: { role: Role }): ReactNode {
  return <Tag tone={role === 'admin' ? 'info' : 'neutral'}>{humanize(role)}</Tag>;
}
