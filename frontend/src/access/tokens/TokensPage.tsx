import { Text } from '@mantine/core';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { KeyRound, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { formatDate, formatDateTime } from '../../ui/format/time';
import { RoleTag } from '../session/roles';
import { useUser } from '../session/session';
import { ActionButton } from '../../ui/actions';
import { StateBadge } from '../../ui/badges';
import { type Column, DataTable } from '../../ui/DataTable';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import { useDialog } from '../../ui/Dialog';
import { EmptyState } from '../../ui/EmptyState';
import { Loaded } from '../../ui/Loaded';
import { Notice } from '../../ui/Notice';
import { Page } from '../../ui/Page';
import { CreateTokenDialog } from './CreateTokenDialog';

type Token = Schemas['Token'];

function descendants(token: Token, all: Token[]): Token[] {
  return all.filter(({ madeBy }) => madeBy === token.id).flatMap((child) => [child, ...descendants(child, all)]);
}

function useTokens(): UseQueryResult<Token[]> {
  return useQuery({ queryKey: ['tokens'], queryFn: () => unwrap(api.GET('/tokens')) });
}

function RevokeDialog({ token, onClose }: { token: Token; onClose: () => void }): ReactNode {
  const made = descendants(token, useTokens().data ?? []);
  return (
    <DestructiveDialog
      title={`Revoke token ${token.name}`}
      confirmLabel="Revoke"
      onConfirm={() => unwrap(api.DELETE('/tokens/{id}', { params: { path: { id: token.id } } }))}
      onClose={onClose}
    >
      <Text>
        Whatever uses this token loses its access at once, for good.{' '}
        {token.lastUsed ? `It was last used on ${formatDateTime(token.lastUsed)}.` : 'It has never been used.'}
      </Text>
      {made.length > 0 && (
        <Notice tone="warning">
          The tokens that were made with it end too: {made.map(({ name }) => name).join(', ')}.
        </Notice>
      )}
    </DestructiveDialog>
  );
}

export function TokensPage(): ReactNode {
  const me = useUser();
  const tokens = useTokens();
  const { dialog, open } = useDialog();

  function expiry({ expires }: Token): ReactNode {
    if (!expires) return 'Never';
    return Date.parse(expires) <= tokens.dataUpdatedAt ? <StateBadge state="expired" /> : formatDate(expires);
  }

  const columns: Column<Token>[] = [
    {
      header: 'Name',
      sort: (token) => token.name,
      cell: (token) => (
        <Text fw={560} style={{ overflowWrap: 'anywhere' }}>
          {token.name}
        </Text>
      ),
    },
    { header: 'Owner', sort: (token) => token.owner, cell: (token) => token.owner },
    { header: 'Role', sort: (token) => token.role, cell: (token) => <RoleTag role={token.role} /> },
    { header: 'Created', wideOnly: true, sort: (token) => token.created, cell: (token) => formatDate(token.created) },
    { header: 'Expires', sort: (token) => token.expires ?? 'never', cell: expiry },
    {
      header: 'Last used',
      sort: (token) => token.lastUsed ?? '',
      cell: (token) => (token.lastUsed ? formatDateTime(token.lastUsed) : 'Never'),
    },
    {
      header: 'Actions',
      control: true,
      cell: (token) => (
        <ActionButton
          variant="default"
          size="xs"
          anyRole={token.owner === me.name}
          onClick={() => open((close) => <RevokeDialog token={token} onClose={close} />)}
        >
          Revoke
        </ActionButton>
      ),
    },
  ];

  const create = (
    <ActionButton
      anyRole
      leftSection={<Plus size={16} />}
      onClick={() => open((close) => <CreateTokenDialog onClose={close} />)}
    >
      Create token
    </ActionButton>
  );

  return (
    <Page
      title="API Tokens"
      description="Keys with which scripts and monitoring use the REST API."
      actions={!!tokens.data?.length && create}
    >
      <Loaded query={tokens}>
        {(rows) =>
          rows.length === 0 ? (
            <EmptyState icon={KeyRound} title="No tokens yet" action={create}>
              A token lets a script act with your role, or a lesser one, without knowing your password.
            </EmptyState>
          ) : (
            <DataTable
              label="Tokens"
              rows={rows}
              columns={columns}
              rowKey={(token) => token.id}
              sortedBy="Name"
              search={(token) => `${token.name} ${token.owner} ${token.role}`}
            />
          )
        }
      </Loaded>
      {dialog}
    </Page>
  );
}
