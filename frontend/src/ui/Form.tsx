import { Stack } from '@mantine/core';
import type { UseFormReturnType } from '@mantine/form';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useRef } from 'react';
import { ApiError } from '../api/problem';
import { Notice } from './Notice';
import classes from './ui.module.css';

export interface FormProps<Values> {
  form: UseFormReturnType<Values>;
  /** Whatever it throws is shown: beside its field if the form has that field, otherwise above the buttons. */
  onSubmit: (values: Values) => Promise<unknown>;
  /** The form's names for those of the API's fields that it names otherwise. */
  fields?: Record<string, string>;
  children: ReactNode;
}

interface Props<Values> extends FormProps<Values> {
  onDone?: () => void;
  buttons: (pending: boolean) => ReactNode;
}

export function Form<Values extends object>(props: Props<Values>): ReactNode {
  const { form, onSubmit, fields, onDone, buttons, children } = props;
  const element = useRef<HTMLFormElement>(null);
  const submission = useMutation({ mutationFn: onSubmit });

  function fieldOf(error: Error): string | undefined {
    // An error in "allow[2]" belongs to the field "allow".
    const named = error instanceof ApiError ? error.problem.field?.replace(/\[.*/, '') : undefined;
    if (!named) return undefined;
    const field = fields?.[named] ?? named;
    return form.getInputProps(field).value === undefined ? undefined : field;
  }

  function focusField(field: string | undefined): void {
    if (field) element.current?.querySelector<HTMLElement>(`[data-path="${field}"]`)?.focus();
  }

  function submit(values: Values): void {
    if (submission.isPending) return;
    submission.mutate(values, {
      onSuccess: onDone,
      onError: (error) => {
        const field = fieldOf(error);
        // Beside the field, the API's name for it is only noise.
        if (field) form.setFieldError(field, error.message.replace(/^"[\w.]+" (?=must )/, 'This '));
        focusField(field);
      },
    });
  }

  return (
    <form
      ref={element}
      noValidate
      onSubmit={(event) => form.onSubmit(submit, (errors) => focusField(Object.keys(errors)[0]))(event)}
    >
      <Stack>
        {children}
        <Stack className={classes.formFooter}>
          {submission.error && !fieldOf(submission.error) && <Notice tone="bad">{submission.error.message}</Notice>}
          {buttons(submission.isPending)}
        </Stack>
      </Stack>
    </form>
  );
}
