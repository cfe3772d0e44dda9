import { Group, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Lock, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { formatDate } from '../../ui/format/time';
import { RoleTag } from '../session/roles';
import { useUser } from '../session/session';
import { type Action, ActionButton, ActionsMenu } from '../../ui/actions';
import { Tag } from '../../ui/badges';
import { type Column, DataTable } from '../../ui/DataTable';
import { useDialog } from '../../ui/Dialog';
import { EmptyState } from '../../ui/EmptyState';
import { Loaded } from '../../ui/Loaded';
import { Page } from '../../ui/Page';
import { AddUserDialog, ChangeRoleDialog, DeleteUserDialog, SetPasswordDialog } from './dialogs';

type User = Schemas['User'];

export function UsersPage(): ReactNode {
  const me = useUser();
  const mayRead = me.role !== 'viewer';
  const users = useQuery({ queryKey: ['users'], queryFn: () => unwrap(api.GET('/users')), enabled: mayRead });
  const { dialog, open } = useDialog();

  if (!mayRead) {
    return (
      <Page title="Users">
        <EmptyState icon={Lock} title="Your role cannot see users">
          This page needs the role support or admin.
        </EmptyState>
      </Page>
    );
  }

  function actions(user: User): Action[] {
    const admins = users.data?.filter(({ role }) => role === 'admin');
    const lastAdmin = user.role === 'admin' && admins?.length === 1 && 'This is the only admin.';
    const show = (Dialog: typeof DeleteUserDialog) => () => open((close) => <Dialog user={user} onClose={close} />);
    return [
      { label: 'Change role', disabledReason: lastAdmin, onClick: show(ChangeRoleDialog) },
      { label: 'Set password', onClick: show(SetPasswordDialog) },
      { label: 'Delete', danger: true, disabledReason: lastAdmin, onClick: show(DeleteUserDialog) },
    ];
  }

  const columns: Column<User>[] = [
    {
      header: 'Username',
      sort: (user) => user.name,
      cell: (user) => (
        <Group gap="xs">
          <Text fw={560}>{user.name}</Text>
          {user.name === me.name && <Tag>You</Tag>}
        </Group>
      ),
    },
    { header: 'Role', sort: (user) => user.role, cell: (user) => <RoleTag role={user.role} /> },
    { header: 'Added', sort: (user) => Date.parse(user.created), cell: (user) => formatDate(user.created) },
    { header: 'Actions', control: true, cell: (user) => <ActionsMenu subject={user.name} actions={actions(user)} /> },
  ];

  return (
    <Page
      title="Users"
      description="Who may sign in, and what they may do."
      actions={
        <ActionButton
          leftSection={<Plus size={16} />}
          onClick={() => open((close) => <AddUserDialog onClose={close} />)}
        >
          Add user
        </ActionButton>
      }
    >
      <Loaded query={users}>
        {(rows) => (
          <DataTable
            label="Users"
            rows={rows}
            columns={columns}
            rowKey={(user) => user.name}
            sortedBy="Username"
            search={(user) => `${user.name} ${user.role}`}
          />
        )}
      </Loaded>
      {dialog}
    </Page>
  );
}
