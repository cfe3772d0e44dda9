import type { Schemas } from '../api/client';
import type { Export } from './exports';

export interface Credentials {
  user: string;
  /** Empty keeps the stored one, which the API never gives back. */
  secret: string;
}

/** What an export's form edits. The names are the API's, so that a refusal lands beside its field. */
export interface ExportValues {
  protocols: Export['protocols'];
  allow: string;
  readOnly: boolean;
  initiators: string;
  authentication: 'none' | 'one-way' | 'mutual';
  chap: Credentials;
  mutualChap: Credentials;
  requireTls: boolean;
  durableWrites: Export['protocols'];
}

export type ChapField = 'chap' | 'mutualChap';

const PROTOCOLS: Export['protocols'] = ['nbd', 'iscsi'];

export function exportValues(existing?: Export): ExportValues {
  return {
    protocols: existing?.protocols ?? ['iscsi', 'nbd'],
    allow: existing?.allow.join('\n') ?? '127.0.0.1',
    readOnly: existing?.readOnly ?? false,
    initiators: existing?.initiators.join('\n') ?? '',
    authentication: existing?.mutualChap ? 'mutual' : existing?.chap ? 'one-way' : 'none',
    chap: { user: existing?.chap?.user ?? '', secret: '' },
    mutualChap: { user: existing?.mutualChap?.user ?? '', secret: '' },
    requireTls: existing?.requireTls ?? false,
    // Nobody has chosen to leave out a protocol that the export lacks.
    durableWrites: PROTOCOLS.filter(
      (protocol) => !existing?.protocols.includes(protocol) || existing.durableWrites.includes(protocol),
    ),
  };
}

export function chapFields({ authentication }: ExportValues): ChapField[] {
  if (authentication === 'none') return [];
  return authentication === 'mutual' ? ['chap', 'mutualChap'] : ['chap'];
}

/** Whether CHAP or initiator names are set. They bind the whole export, and go only when they are cleared. */
export function isGuarded(values: ExportValues): boolean {
  return values.authentication !== 'none' || entries(values.initiators).length > 0;
}

/** Whether the appliance has that secret. An export that came back from its pool has none. */
export function hasSecret(existing: Export | undefined, field: ChapField): boolean {
  return !!existing?.[field] && !existing.secretNeeded;
}

export function exportErrors(values: ExportValues, existing?: Export): Record<string, string> {
  const errors: Record<string, string> = {};
  if (values.protocols.length === 0) errors.protocols = 'Choose at least one.';
  if (values.protocols.includes('nbd') && isGuarded(values)) {
    errors.protocols = 'Untick NBD, or do without CHAP and initiator names.';
  }
  for (const field of chapFields(values)) {
    if (values[field].user.trim() === '') errors[`${field}.user`] = 'Enter a name.';
    if (values[field].secret === '' && !hasSecret(existing, field))
      errors[`${field}.secret`] = 'Enter or generate a secret.';
  }
  return errors;
}

export function entries(list: string): string[] {
  return list.split(/[\s,;]+/).filter((entry) => entry !== '');
}

/** A protocol's guards are sent even while it is unticked, so that ticking it later does not find them gone. */
export function exportRequest(values: ExportValues): Schemas['ExportRequest'] {
  const { protocols, readOnly, durableWrites, requireTls } = values;
  const request: Schemas['ExportRequest'] = {
    protocols,
    allow: entries(values.allow),
    readOnly,
    durableWrites,
    requireTls,
    // The prefix comes along when a name is copied from Linux's initiatorname.iscsi.
    initiators: entries(values.initiators.replaceAll('InitiatorName=', '')),
  };
  for (const field of chapFields(values)) {
    const { user, secret } = values[field];
    request[field] = { user: user.trim(), ...(secret !== '' && { secret }) };
  }
  return request;
}
