import type { components } from './schema';

export type Problem = components['schemas']['Problem'];

/** The engine words a cause as a clause, so that it can stand within a sentence too. */
export function asSentence(detail: string): string {
  return detail.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()) + (/[.?!]$/.test(detail) ? '' : '.');
}

/** A refusal by the service, or a failure to reach it (code `unreachable`). */
export class ApiError extends Error {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(asSentence(problem.detail));
    this.problem = problem;
  }
}

export class JobFailure extends ApiError {
  /** Its kind and its subject. */
  readonly job: string;

  constructor(problem: Problem, job: string) {
    super(problem);
    this.job = job;
  }
}

export function unreachable(): ApiError {
  const detail = 'Hotblock did not answer. If you asked for a change, check whether it was made before trying again.';
  return new ApiError({ code: 'unreachable', status: 0, title: 'Unreachable', detail });
}

export function isProblem(body: unknown): body is Problem {
  return typeof body === 'object' && body !== null && 'code' in body && 'detail' in body;
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.problem.code === code;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
