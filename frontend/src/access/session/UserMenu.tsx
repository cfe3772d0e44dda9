import { Button, Menu } from '@mantine/core';
import { ChevronDown, CircleUser, LockKeyhole, LogOut } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { api, unwrap } from '../../api/client';
import { useDialog } from '../../ui/Dialog';
import { useAction } from '../../ui/useAction';
import { ChangePasswordDialog } from './ChangePasswordDialog';
import { useUser } from './session';

async function signOut(): Promise<void> {
  await unwrap(api.DELETE('/session'));
  // Loading the page anew leaves nothing of this user in memory.
  location.assign('/');
}

export function UserMenu(): ReactNode {
  const user = useUser();
  const button = useRef<HTMLButtonElement>(null);
  const { dialog, open } = useDialog();
  const leave = useAction({ mutationFn: signOut });
  return (
    <>
      <Menu width={210}>
        <Menu.Target>
          <Button
            ref={button}
            variant="subtle"
            color="gray"
            px="xs"
            maw={240}
            aria-label={`Account: ${user.name}`}
            leftSection={<CircleUser size={18} />}
            rightSection={<ChevronDown size={14} />}
          >
            {user.name}
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Label>Role: {user.role}</Menu.Label>
          <Menu.Item
            leftSection={<LockKeyhole size={15} />}
            onClick={() => {
              button.current?.focus();
              open((close) => <ChangePasswordDialog onClose={close} />);
            }}
          >
            Change password
          </Menu.Item>
          <Menu.Item leftSection={<LogOut size={15} />} onClick={() => leave.mutate()}>
            Sign out
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      {dialog}
    </>
  );
}
