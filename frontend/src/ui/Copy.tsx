import { ActionIcon, Code, Group, Tooltip } from '@mantine/core';
import { useTimeout } from '@mantine/hooks';
import { Check, Copy } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { notifyFailure } from './notify';

/** Browsers offer navigator.clipboard only over HTTPS and on localhost; the copy command works on plain HTTP too. */
async function copy(text: string): Promise<void> {
  if (window.isSecureContext) return navigator.clipboard.writeText(text);
  const supply = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', supply);
  const copied = document.execCommand('copy');
  document.removeEventListener('copy', supply);
  if (!copied) throw new Error('The copy command was refused.');
}

interface Props {
  text: string;
  /** What it is, to follow "Copy". */
  what: string;
}

export function CopyButton({ text, what }: Props): ReactNode {
  const [copied, setCopied] = useState(false);
  const reset = useTimeout(() => setCopied(false), 2000);
  const label = copied ? 'Copied' : `Copy ${what}`;

  function onClick(): void {
    copy(text).then(
      () => {
        setCopied(true);
        reset.start();
      },
      () => notifyFailure('The browser did not allow copying. Select the text and copy it yourself.'),
    );
  }

  return (
    <Tooltip label={label}>
      <ActionIcon variant="subtle" color="gray" aria-label={label} onClick={onClick}>
        {copied ? <Check size={16} color="var(--hb-good)" /> : <Copy size={16} />}
      </ActionIcon>
    </Tooltip>
  );
}

/** A command or a secret, with its copy button. */
export function CopyBlock({ text, what }: Props): ReactNode {
  return (
    <Group gap="xs" wrap="nowrap">
      <Code block flex={1} style={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' }}>
        {text}
      </Code>
      <CopyButton text={text} what={what} />
    </Group>
  );
}
