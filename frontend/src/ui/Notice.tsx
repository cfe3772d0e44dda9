import { Alert } from '@mantine/core';
import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { toneStyle } from './badges';
import classes from './ui.module.css';

const ICONS = { good: CircleCheck, info: Info, warning: TriangleAlert, bad: CircleAlert };

interface Props {
  tone: keyof typeof ICONS;
  title?: string;
  children: ReactNode;
}

export function Notice({ tone, title, children }: Props): ReactNode {
  const Icon = ICONS[tone];
  return (
    <Alert
      role={tone === 'bad' ? 'alert' : 'status'}
      className={classes.notice}
      style={toneStyle(tone)}
      icon={<Icon size={18} />}
      title={title}
    >
      {children}
    </Alert>
  );
}
