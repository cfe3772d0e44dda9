import { Stack } from '@mantine/core';
import type { UseFormReturnType } from '@mantine/form';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { ApiError, hasCode, messageOf } from '../api/problem';
import { refreshAll } from '../api/queryClient';
import { humanize } from './format/text';
import { isRepeat } from './clicks';
import { Notice } from './Notice';
import { notifyFailureOf } from './notify';
import classes from './ui.module.css';

export interface FormProps<Values> {
  form: UseFormReturnType<Values>;
  /**
   * Whatever it throws is shown: beside its field if the form has that field, otherwise above the buttons. A form
   * that has a further question resolves with 'unfinished', and stays.
   */
  onSubmit: (values: Values) => Promise<unknown>;
  /** The form's names for those of the API's fields that it names otherwise. */
  fields?: Record<string, string>;
  children: ReactNode;
}

interface Props<Values> extends FormProps<Values> {
  /** Heads a failure that comes when the form has gone. */
  title?: string;
  onPending?: (pending: boolean) => void;
  onDone?: () => void;
  buttons: (pending: boolean) => ReactNode;
}

/** The message, with `subject` in place of the API's name for the field. */
function reworded(error: unknown, subject: (field: string) => string): string {
  const field = error instanceof ApiError ? error.problem.field : undefined;
  const message = field ? messageOf(error).replace(`"${field}"`, () => subject(field)) : messageOf(error);
  return hasCode(error, 'precondition-failed') ? `${message} Close this form and open it again.` : message;
}

const inWords = (field: string): string =>
  `“${humanize(field.replace(/^.*\.|Bytes$/g, '').replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`))}”`;

export function Form<Values extends object>(props: Props<Values>): ReactNode {
  const { form, onSubmit, fields, title, onPending, onDone, buttons, children } = props;
  const element = useRef<HTMLFormElement>(null);
  const [pending, setPending] = useState(false);
  const [failure, setFailure] = useState<string>();
  const underWay = useRef(false);
  const present = useRef(false);
  useEffect(() => {
    present.current = true;
    return () => void (present.current = false);
  }, []);

  function fieldOf(error: unknown): string | undefined {
    // An error in "allow[2]" belongs to the field "allow".
    const named = error instanceof ApiError ? error.problem.field?.replace(/\[.*/, '') : undefined;
    if (!named) return undefined;
    // One in "export.allow" does too, in a form that has the fields of a request's parts side by side.
    return [named, named.replace(/^\w+\./, '')]
      .map((name) => fields?.[name] ?? name)
      .find((field) => form.getInputProps(field).value !== undefined);
  }

  function focusField(field: string | undefined): void {
    if (field) element.current?.querySelector<HTMLElement>(`[data-path="${field}"]`)?.focus();
  }

  function showFailure(error: unknown): void {
    if (!present.current) return notifyFailureOf(title, error);
    const field = fieldOf(error);
    if (!field) return setFailure(reworded(error, inWords));
    form.setFieldError(
      field,
      reworded(error, () => 'This'),
    );
    focusField(field);
  }

  function markPending(now: boolean): void {
    underWay.current = now;
    setPending(now);
    onPending?.(now);
  }

  async function submit(values: Values): Promise<void> {
    if (underWay.current) return;
    markPending(true);
    setFailure(undefined);
    try {
      // A failure may be partial, so it refreshes the page too.
      const outcome = await onSubmit(values).finally(refreshAll);
      if (present.current && outcome !== 'unfinished') onDone?.();
    } catch (error) {
      showFailure(error);
    }
    markPending(false);
  }

  return (
    <form
      ref={element}
      noValidate
      aria-busy={pending}
      onClick={(event) => {
        if (isRepeat(event) && (event.target as Element).closest('[type=submit]')) event.preventDefault();
      }}
      onSubmit={(event) =>
        form.onSubmit(
          (values) => void submit(values),
          (errors) => focusField(Object.keys(errors)[0]),
        )(event)
      }
    >
      <Stack>
        {children}
        <Stack className={classes.formFooter}>
          {failure && <Notice tone="bad">{failure}</Notice>}
          {buttons(pending)}
        </Stack>
      </Stack>
    </form>
  );
}
