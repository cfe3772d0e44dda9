// eslint-disable-next-line no-restricted-imports -- This is what the rule points to.
import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import { useRef } from 'react';
import { notifyFailure } from './notify';

interface Options<Result, Input> {
  mutationFn: (input: Input) => Promise<Result>;
  onSuccess?: (result: Result, input: Input) => unknown;
  /** By default, a notification. Null for a caller that shows `error` itself. */
  onError?: ((error: Error, input: Input) => void) | null;
}

export type ActionState<Result, Input> = Pick<
  UseMutationResult<Result, Error, Input>,
  'data' | 'error' | 'isPending' | 'variables'
> & { mutate: (input: Input) => void };

/** A change that a button asks for. While it is under way, asking for the same again does nothing. */
export function useAction<Result, Input = void>(options: Options<Result, Input>): ActionState<Result, Input> {
  const { mutationFn, onSuccess, onError = notifyFailure } = options;
  // `isPending` reaches the button a moment later, which a second click can beat.
  const underWay = useRef(new Set<string>());
  const { data, error, isPending, variables, mutate } = useMutation({
    mutationFn,
    onSuccess,
    onError: onError ?? undefined,
    onSettled: (_result, _error, input) => underWay.current.delete(JSON.stringify([input])),
  });

  function once(input: Input): void {
    const key = JSON.stringify([input]);
    if (underWay.current.has(key)) return;
    underWay.current.add(key);
    mutate(input);
  }

  return { data, error, isPending, variables, mutate: once };
}
