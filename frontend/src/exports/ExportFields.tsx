import { Checkbox, Textarea } from '@mantine/core';
import type { UseFormReturnType } from '@mantine/form';
import type { ReactNode } from 'react';
import { Notice } from '../ui/Notice';
import type { ExportValues } from './exports';

export function ExportFields<Values extends ExportValues>({ form }: { form: UseFormReturnType<Values> }): ReactNode {
  const { allow } = form.values;
  return (
    <>
      <Textarea
        label="Allowed hosts"
        description="Addresses or networks, such as 192.168.10.0/24, one a line. 127.0.0.1 is the appliance itself."
        autosize
        minRows={2}
        maxRows={8}
        spellCheck={false}
        {...form.getInputProps('allow')}
      />
      {allow.trim() === '' && <Notice tone="warning">With an empty list, no host can connect.</Notice>}
      {/\/0+(?!\d)/.test(allow) && (
        <Notice tone="warning">A /0 network lets in every host that can reach the appliance.</Notice>
      )}
      <Checkbox label="Read-only" {...form.getInputProps('readOnly', { type: 'checkbox' })} />
    </>
  );
}
