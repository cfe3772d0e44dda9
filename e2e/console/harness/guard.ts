import type { BrowserContext } from '@playwright/test';

/** Collects what no test may cause: errors in the browser's console, and requests to other hosts. */
export class Guard {
  readonly faults: string[] = [];
  private readonly expectedStatuses = new Set<number>();
  private outageExpected = false;

  constructor(context: BrowserContext, origin: string) {
    context.on('weberror', (failure) => this.faults.push(`Uncaught: ${failure.error().stack}`));
    context.on('console', (message) => {
      if (message.type() === 'error' && !this.isExpected(message.text())) {
        this.faults.push(`${message.text()} (${message.location().url})`);
      }
    });
    context.on('request', (request) => {
      const url = new URL(request.url());
      if (url.protocol !== 'data:' && url.origin !== origin) this.faults.push(`A request to ${url.href}`);
    });
  }

  /** Chromium logs each 4xx reply as an error. This lets those with the given statuses pass. */
  expectRefusals(...statuses: number[]): void {
    statuses.forEach((status) => this.expectedStatuses.add(status));
  }

  /** The same, for a service that is stopping or down. */
  expectOutage(): void {
    this.outageExpected = true;
    this.expectedStatuses.add(503);
  }

  private isExpected(text: string): boolean {
    const status = /^Failed to load resource: the server responded with a status of (\d+)/.exec(text)?.[1];
    if (status) return this.expectedStatuses.has(Number(status));
    return this.outageExpected && text.startsWith('Failed to load resource: net::ERR_');
  }
}
