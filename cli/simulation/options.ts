import { InputError } from '../../core/model/errors.ts';
import { type FaultPreset, faultPresetFor } from './faults.ts';

/** The flags of `simulate`, as the command line gives them, before they are checked. */
export interface Flags {
  config?: string;
  world?: string;
  example?: string;
  env?: string;
  seed?: string;
  baseline?: string;
  fleet?: string;
  image?: string;
  fault?: string[];
  serve?: string;
  speed?: string;
  json?: boolean;
  html?: string;
}

export interface Options
  extends Pick<Flags, 'config' | 'world' | 'example' | 'env' | 'fleet' | 'image' | 'json' | 'html'> {
  seed?: number;
  baseline?: 'native';
  faults: FaultPreset[];
  serve?: number;
  speed: number;
}

const DEFAULT_SPEED = 30;

export function checkOptions({ seed, baseline, fault = [], serve, speed, ...rest }: Flags): Options {
  if (baseline !== undefined && baseline !== 'native') throw new InputError('--baseline must be native.');
  if (rest.config !== undefined && rest.world === undefined) {
    throw new InputError('--config needs --world, the account to run it in. `fleet-refresh snapshot` writes one.');
  }
  if (rest.example !== undefined && rest.world !== undefined)
    throw new InputError('Give --example or --world, not both.');
  if (serve === undefined && speed !== undefined) throw new InputError('--speed works only with --serve.');
  if (serve !== undefined && (baseline || rest.html)) {
    throw new InputError('--serve runs until it is stopped, so it cannot go with --baseline or --html.');
  }
  return {
    ...rest,
    baseline,
    faults: fault.map(faultPresetFor),
    seed: wholeNumber('--seed', seed, 0, Number.MAX_SAFE_INTEGER),
    serve: wholeNumber('--serve', serve, 0, 65_535),
    speed: wholeNumber('--speed', speed, 1, 100_000) ?? DEFAULT_SPEED,
  };
}

function wholeNumber(flag: string, text: string | undefined, least: number, most: number): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InputError(`${flag} must be a whole number from ${least} to ${most}, not "${text}".`);
}
