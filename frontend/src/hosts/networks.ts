interface Address {
  value: bigint;
  bits: number;
}

/** No private network is wider than 10.0.0.0/8, or than fc00::/7. */
const widestUsualPrefix = (bits: number): number => (bits === 32 ? 8 : 7);

function parseAddress(text: string): Address | undefined {
  const ipv6 = text.includes(':');
  const url = `http://${ipv6 ? `[${text}]` : text}`;
  if (!(ipv6 || /^\d+(\.\d+){3}$/.test(text)) || !URL.canParse(url)) return undefined;
  if (!ipv6) return { value: text.split('.').reduce((sum, part) => (sum << 8n) + BigInt(part), 0n), bits: 32 };
  const [head = [], tail = []] = new URL(url).hostname
    .slice(1, -1)
    .split('::')
    .map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return { value: BigInt(`0x${groups.map((group) => group.padStart(4, '0')).join('')}`), bits: 128 };
}

function addressText({ value, bits }: Address): string {
  if (bits === 32) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 255n).join('.');
  const groups = value.toString(16).padStart(32, '0').match(/.{4}/g) ?? [];
  return new URL(`http://[${groups.join(':')}]`).hostname.slice(1, -1);
}

/** A warning for an entry of an allow list that may let in more than was meant. The service refuses malformed ones. */
export function networkWarning(entry: string): string | undefined {
  const [, text = '', prefixText] = /^([\da-f:.]+)\/(\d{1,3})$/i.exec(entry) ?? [];
  const address = parseAddress(text);
  const prefix = Number(prefixText);
  if (!address || prefix > address.bits) return undefined;
  if (prefix === 0) return `${entry} lets in every host that can reach the appliance.`;
  const hostMask = (1n << BigInt(address.bits - prefix)) - 1n;
  const [first, last] = [address.value & ~hostMask, address.value | hostMask];
  if (first === address.value && prefix >= widestUsualPrefix(address.bits)) return undefined;
  const range = [first, last].map((value) => addressText({ ...address, value })).join(' to ');
  const advice = first === address.value ? '' : ` For that one host, leave out /${prefix}.`;
  return `${entry} lets in every address from ${range}.${advice}`;
}
