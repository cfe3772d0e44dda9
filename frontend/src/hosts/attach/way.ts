export interface Step {
  text: string;
  /** One command a line, to be pasted together. */
  commands: string;
}

/** The steps by which one kind of host attaches a virtual disk. */
export interface Way {
  name: string;
  tested: 'Tested' | 'Partly tested' | 'Not tested';
  /** What was run, or where the steps come from. */
  evidence: string;
  /** The steps begin with the appliance's certificate at hand. */
  needsCertificate?: boolean;
  steps: Step[];
}

/** A part that does not apply to an export is given as something falsy. */
type Perhaps<Part> = Part | false | null | undefined;

export function step(text: string, ...commands: Perhaps<string>[]): Step {
  return { text, commands: commands.filter(Boolean).join('\n') };
}

export function applicable<Part extends object>(...parts: Perhaps<Part>[]): Part[] {
  return parts.filter((part): part is Part => Boolean(part));
}
