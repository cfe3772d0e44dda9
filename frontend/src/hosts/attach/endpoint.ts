export interface Endpoint {
  /** An IPv6 address has no brackets. */
  host: string;
  port: string;
}

/** Of "host:port", or of a URL that has both. */
export function endpointOf(text: string): Endpoint {
  const [, host = '', port = ''] = /^(?:\w+:\/\/)?\[?([^/]*?)\]?:(\d+)(?:\/|$)/.exec(text) ?? [];
  return { host, port };
}

export function isLoopback({ host }: Endpoint): boolean {
  return /^(127\.|::1$|localhost$)/.test(host);
}
