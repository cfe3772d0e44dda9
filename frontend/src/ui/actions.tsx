import { Button, type ButtonProps, Menu, Text, Tooltip } from '@mantine/core';
import { ChevronDown } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { useRoleRefusal } from '../access/session/session';
import { isRepeat } from './clicks';

interface Gated {
  onClick: () => void;
  /** Why it cannot be done now. Anything falsy means that it can. */
  disabledReason?: string | false | null;
  /** Open to every role. Otherwise it is for admins. */
  anyRole?: boolean;
}

function reasonAgainst(action: Omit<Gated, 'onClick'>, roleRefusal: string | null): string | null {
  return (!action.anyRole && roleRefusal) || action.disabledReason || null;
}

/** A button that, when it is disabled, can still be focused and says why. */
export function ActionButton({ onClick, disabledReason, anyRole, ...props }: Gated & ButtonProps): ReactNode {
  const reason = reasonAgainst({ disabledReason, anyRole }, useRoleRefusal());
  return (
    <Tooltip label={reason} disabled={!reason}>
      <Button
        {...props}
        aria-disabled={reason ? true : undefined}
        data-disabled={reason ? true : undefined}
        onClick={(event) => !reason && !isRepeat(event) && onClick()}
      />
    </Tooltip>
  );
}

export interface Action extends Gated {
  label: string;
  danger?: boolean;
}

/** The "Actions" menu of a row or a page. */
export function ActionsMenu({ subject, actions }: { subject: string; actions: Action[] }): ReactNode {
  const roleRefusal = useRoleRefusal();
  const button = useRef<HTMLButtonElement>(null);
  return (
    <Menu width={240}>
      <Menu.Target>
        <Button
          ref={button}
          variant="default"
          size="xs"
          aria-label={`Actions for ${subject}`}
          rightSection={<ChevronDown size={14} />}
        >
          Actions
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {actions.map((action) => {
          const reason = reasonAgainst(action, roleRefusal);
          return (
            <Menu.Item
              key={action.label}
              c={reason ? 'dimmed' : action.danger ? 'var(--hb-bad)' : undefined}
              style={reason ? { cursor: 'not-allowed' } : undefined}
              aria-disabled={reason ? true : undefined}
              closeMenuOnClick={!reason}
              onClick={(event) => {
                if (reason || isRepeat(event)) return;
                // A dialog gives the focus back to whatever had it, and this item will be gone by then.
                button.current?.focus();
                action.onClick();
              }}
            >
              {action.label}
              {reason && <Text size="xs">{reason}</Text>}
            </Menu.Item>
          );
        })}
      </Menu.Dropdown>
    </Menu>
  );
}
