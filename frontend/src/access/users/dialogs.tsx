import { Text, TextInput } from '@mantine/core';
import { isNotEmpty, useForm } from '@mantine/form';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client';
import { unchanged } from '../../api/conditions';
import { NewPasswordInputs, NO_PASSWORD, PASSWORD_CHECKS } from '../session/NewPasswordInputs';
import { RoleInput } from '../session/roles';
import { type Role, useUser } from '../session/session';
import { DestructiveDialog } from '../../ui/DestructiveDialog';
import { FormDialog } from '../../ui/FormDialog';
import { Notice } from '../../ui/Notice';
import { notifyDone } from '../../ui/notify';

interface Props {
  user: Schemas['User'];
  onClose: () => void;
}

function change(user: Schemas['User'], body: Schemas['UserChange']): Promise<unknown> {
  return unwrap(api.PATCH('/users/{name}', { params: { path: { name: user.name }, header: unchanged(user) }, body }));
}

export function AddUserDialog({ onClose }: { onClose: () => void }): ReactNode {
  const form = useForm({
    initialValues: { name: '', role: 'viewer' as Role, ...NO_PASSWORD },
    validate: { name: isNotEmpty('Enter a username.'), ...PASSWORD_CHECKS },
  });
  return (
    <FormDialog
      title="Add user"
      submitLabel="Add"
      form={form}
      onSubmit={({ name, role, password }) =>
        unwrap(api.POST('/users', { body: { name: name.trim(), role, password } }))
      }
      onClose={onClose}
    >
      <TextInput label="Username" autoComplete="off" data-autofocus {...form.getInputProps('name')} />
      <RoleInput {...form.getInputProps('role')} />
      <NewPasswordInputs form={form} />
    </FormDialog>
  );
}

export function ChangeRoleDialog({ user, onClose }: Props): ReactNode {
  const form = useForm({ initialValues: { role: user.role } });
  const demotesSelf = useUser().name === user.name && form.values.role !== 'admin';
  return (
    <FormDialog
      title={`Change the role of ${user.name}`}
      submitLabel="Save"
      form={form}
      onSubmit={(values) => change(user, values)}
      onClose={onClose}
    >
      <RoleInput {...form.getInputProps('role')} />
      {demotesSelf && <Notice tone="warning">This is you. Only another admin could give you the role back.</Notice>}
    </FormDialog>
  );
}

export function SetPasswordDialog({ user, onClose }: Props): ReactNode {
  const form = useForm({ initialValues: NO_PASSWORD, validate: PASSWORD_CHECKS });
  return (
    <FormDialog
      title={`Set the password of ${user.name}`}
      submitLabel="Save"
      form={form}
      onSubmit={async ({ password }) => {
        await change(user, { password });
        notifyDone(`${user.name} has a new password.`);
      }}
      onClose={onClose}
    >
      <Text c="dimmed">
        This signs {user.name} out everywhere, and revokes the API tokens that they made while signed in.
      </Text>
      <NewPasswordInputs form={form} />
    </FormDialog>
  );
}

export function DeleteUserDialog({ user, onClose }: Props): ReactNode {
  const { name } = user;
  return (
    <DestructiveDialog
      title={`Delete user ${name}`}
      confirmLabel="Delete"
      onConfirm={() => unwrap(api.DELETE('/users/{name}', { params: { path: { name }, header: unchanged(user) } }))}
      onClose={onClose}
    >
      <Text>{name} is signed out, and all their API tokens are revoked. Scripts that use those tokens will fail.</Text>
    </DestructiveDialog>
  );
}
