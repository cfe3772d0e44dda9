import type { Schemas } from '../../api/client';

export type Channel = Schemas['AlertChannel'];

export interface ChannelValues {
  name: string;
  type: 'email' | 'webhook';
  leastSeverity: Schemas['Severity'];
  host: string;
  port: number | string;
  security: Schemas['MailSecurity'];
  user: string;
  password: string;
  from: string;
  to: string;
  url: string;
  signed: boolean;
  secret: string;
  trustedCertificate: string;
}

export const USUAL_PORTS: Record<Schemas['MailSecurity'], number> = { starttls: 587, tls: 465, none: 25 };

/** The form's names for the API's fields. */
export const FIELDS = Object.fromEntries([
  ...['host', 'port', 'security', 'user', 'password', 'from', 'to'].map((field) => [`email.${field}`, field] as const),
  ...['url', 'secret'].map((field) => [`webhook.${field}`, field] as const),
]);

export function valuesOf(channel?: Channel): ChannelValues {
  const { email, webhook } = channel ?? {};
  return {
    name: channel?.name ?? '',
    type: webhook ? 'webhook' : 'email',
    leastSeverity: channel?.leastSeverity ?? 'warning',
    host: email?.host ?? '',
    port: !email || email.port === USUAL_PORTS[email.security] ? '' : email.port,
    security: email?.security ?? 'starttls',
    user: email?.user ?? '',
    password: '',
    from: email?.from ?? '',
    to: email?.to.join(', ') ?? '',
    url: webhook?.url ?? '',
    signed: webhook?.signed ?? false,
    secret: '',
    trustedCertificate: channel?.trustedCertificate ?? '',
  };
}

/** A stored password stays only with its server and its user. */
export function keepsPassword({ host, port, security, user }: ChannelValues, channel?: Channel): boolean {
  const stored = channel?.email;
  const sameServer = stored?.host === host && stored.port === (port === '' ? USUAL_PORTS[security] : Number(port));
  return sameServer && stored.user === user;
}

/** A stored secret stays only with its URL. */
export function keepsSecret({ url }: ChannelValues, channel?: Channel): boolean {
  return !!channel?.webhook?.signed && channel.webhook.url === url;
}

/** A secret that was not typed is left out, which keeps the stored one. */
export function requestOf(values: ChannelValues): Schemas['AlertChannelRequest'] {
  const { leastSeverity, trustedCertificate, host, security, user, from, url } = values;
  if (values.type === 'webhook') {
    return { leastSeverity, trustedCertificate, webhook: { url, secret: values.signed ? values.secret || null : '' } };
  }
  const account = security === 'none' ? {} : { user, password: values.password || null };
  const port = values.port === '' ? null : Number(values.port);
  const to = values.to.split(/[\s,;]+/).filter(Boolean);
  return { leastSeverity, trustedCertificate, email: { host, port, security, ...account, from, to } };
}
