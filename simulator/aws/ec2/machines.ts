// EC2 instances, from power-on to termination. Auto Scaling's view of one is a Member.
import { EventEmitter } from 'node:events';
import type { StateReason } from '@aws-sdk/client-ec2';
import { type Cancel, type Environment, HOUR_MS, LONG_AGO } from '../environment.ts';
import type { FaultOf, Faults } from '../faults.ts';
import { AwsError } from '../service.ts';
import { mergeTags, type Tag } from '../tags.ts';
import type { Fault } from '../world/index.ts';
import { type BootResult, bootOf, cleanBoot } from './boot.ts';
import type { Images } from './images.ts';
import { type LaunchAgent, launchAgentOf } from './launch-agent.ts';
import type { LaunchData, Launcher } from './launcher.ts';
import type { Attachment, Network, Subnet } from './network.ts';
import { type Intent, intentOf, type OperatingSystem } from './user-data.ts';

export interface MachineRequest {
  data: LaunchData;
  subnet: Subnet | undefined;
  zone: string;
  group: string;
  tags: readonly Tag[];
  managed: boolean;
  /** True in a warm pool, where the ECS agent does not register. */
  warm: boolean;
  isSpot: boolean;
  /**
   * True if its group's launches keep failing. They may never stop, so the simulation does not wait for this instance.
   */
  mayFailForever: boolean;
}

export interface Machine extends Attachment, Omit<MachineRequest, 'tags'> {
  id: string;
  imageId: string;
  tags: Tag[];
  os: OperatingSystem;
  /** The agent that runs the user data. Set on Windows only. */
  launchAgent: LaunchAgent | undefined;
  intent: Intent;
  /** Its position among the launches of its AMI, from 1. It is 0 for an instance that the world starts with. */
  launch: number;
  faults: Faults;
  state: 'running' | 'stopped' | 'shutting-down' | 'terminated';
  /** Why the instance was terminated, or is shutting down. */
  stateReason?: StateReason | undefined;
  /** When EC2 reclaims it. Set once it has had its Spot interruption notice. */
  reclaimAt?: number;
  /**
   * How the boot stands. `done` means that the application can start. `result` has the status that cloud-init reports.
   */
  boot: 'running' | 'done' | 'failed';
  result: BootResult;
  /** When the ECS agent's systemd unit fails for good, if it does. */
  agentUnitFailsAt?: number;
  createdAt: number;
  /** When the SSM agent comes online, and when the boot ends, both known from power-on. A reboot moves both. */
  onlineAt: number;
  bootEndsAt: number;
  rebootedAt?: number;
  cancelBoot?: Cancel;
  terminatedAt?: number;
  /** How many tasks died with the instance, not counting daemons. The ECS model sets this. */
  tasksKilled: number;
}

/** How long after the boot a failing ECS agent's systemd unit gives up. */
const UNIT_FAILS_SECONDS = 10;
const NO_CAPACITY = 'We currently do not have sufficient capacity in the Availability Zone you requested.';
const SHUTDOWN = {
  Code: 'Client.UserInitiatedShutdown',
  Message: 'Client.UserInitiatedShutdown: User initiated shutdown',
};

/**
 * The fault of this kind that affects the instance now, which is recorded as having occurred. `machine.faults.find`
 * checks without recording.
 */
export function faultOf<Kind extends Fault['kind']>(
  machine: Machine,
  kind: Kind,
  when?: (fault: FaultOf<Kind>) => boolean,
): FaultOf<Kind> | undefined {
  return machine.faults.strike(kind, { on: machine, when });
}

/** The `command-fails` fault that matches `text`: a command line, a task definition or a function's ARN. */
export function commandFault(machine: Machine, text: string): FaultOf<'command-fails'> | undefined {
  return faultOf(machine, 'command-fails', ({ command = '' }) => text.includes(command));
}

/**
 * The account's EC2 instances. Emits `notice` for a Spot interruption's two-minute warning, then `down` and
 * `reclaimed`.
 */
export class Machines extends EventEmitter<
  Record<'booted' | 'rebooting' | 'down' | 'notice' | 'reclaimed', [Machine]>
> {
  private readonly environment: Environment;
  private readonly parts: { images: Images; network: Network; launcher: Launcher };
  private readonly machines = new Map<string, Machine>();
  private readonly launchCounts = new Map<string, number>();
  private readonly intents = new Map<string, Intent>();

  constructor(environment: Environment, parts: Machines['parts']) {
    super();
    this.environment = environment;
    this.parts = parts;
  }

  /** As on AWS, a terminated instance can still be described for an hour. */
  get(id: string): Machine | undefined {
    const machine = this.machines.get(id);
    if (machine?.terminatedAt === undefined || Date.now() - machine.terminatedAt < HOUR_MS) return machine;
    this.machines.delete(id);
    return undefined;
  }

  all(): Machine[] {
    return [...this.machines.keys()].flatMap((id) => this.get(id) ?? []);
  }

  /** Adds an instance that the world starts with. It booted well, even if a fault would break a new one of its AMI. */
  adopt(id: string, request: MachineRequest): Machine {
    return this.create(id, request, 0);
  }

  launch(request: MachineRequest): Machine | AwsError {
    const problem = this.parts.launcher.problem(request.data);
    if (problem) return problem;
    const imageId = this.parts.launcher.imageIdOf(request.data);
    const launch = (this.launchCounts.get(imageId) ?? 0) + 1;
    this.launchCounts.set(imageId, launch);
    const failure = this.environment.context.faults.strike('launch-fails', { on: { imageId, launch } });
    if (failure) return new AwsError('InsufficientInstanceCapacity', failure.message ?? NO_CAPACITY);
    const machine = this.create(this.environment.id('i'), request, launch);
    machine.createdAt = Date.now();
    this.powerOn(machine);
    return machine;
  }

  /** Takes an instance out of its warm pool. */
  resume(machine: Machine): void {
    machine.warm = false;
    if (machine.state === 'stopped') this.powerOn(machine);
    else if (machine.boot !== 'running') this.emit('booted', machine);
  }

  powerOff(machine: Machine, state: Exclude<Machine['state'], 'running'>, reason?: StateReason): void {
    machine.cancelBoot?.();
    machine.state = state;
    machine.stateReason = reason;
    if (state === 'terminated') machine.terminatedAt = Date.now();
    this.emit('down', machine);
  }

  /** The instance's workload stops at once. It reaches `terminated` after the world's `timing.terminate`. */
  terminate(machine: Machine, then: () => void): void {
    if (machine.state !== 'terminated') this.powerOff(machine, 'shutting-down', SHUTDOWN);
    this.environment.afterStep('terminate', () => {
      machine.state = 'terminated';
      machine.terminatedAt ??= Date.now();
      then();
    });
  }

  private powerOn(machine: Machine): void {
    const seconds = this.environment.duration('boot');
    machine.state = 'running';
    machine.boot = 'running';
    // The SSM agent starts with the other services, before cloud-init gets to user data.
    const isLate = machine.launchAgent === 'v2' && machine.intent.launchMode === 'before-ssm';
    machine.onlineAt = Date.now() + Math.round(seconds * (isLate ? 1000 : 500));
    machine.bootEndsAt = Date.now() + Math.round(seconds * 1000);
    machine.cancelBoot = this.environment[machine.mayFailForever ? 'after' : 'work'](seconds, () =>
      this.endBoot(machine),
    );
  }

  private endBoot(machine: Machine): void {
    if (machine.rebootedAt === undefined && faultOf(machine, 'boot-reboots')) {
      machine.rebootedAt = Date.now();
      this.powerOn(machine);
      this.emit('rebooting', machine);
      return;
    }
    const result = bootOf(machine, this.parts.network);
    machine.result = result;
    machine.boot = result.isSetUp ? 'done' : 'failed';
    if (result.skipped) machine.intent = intentOf('');
    const agentFault = machine.faults.find('agent-never-registers', { on: machine });
    if (agentFault?.unitFailed) machine.agentUnitFailsAt = Date.now() + 1000 * (agentFault.after ?? UNIT_FAILS_SECONDS);
    if (result.isSetUp && !result.hasError) this.environment.context.record({ type: 'booted', id: machine.id });
    this.emit('booted', machine);
  }

  private create(id: string, request: MachineRequest, launch: number): Machine {
    const { launcher, images } = this.parts;
    const { UserData = '', TagSpecifications = [] } = request.data;
    const intent = this.intents.get(UserData) ?? intentOf(UserData);
    this.intents.set(UserData, intent);
    const imageId = launcher.imageIdOf(request.data);
    const { Platform, PlatformDetails, Name } = images.get(imageId) ?? {};
    const named = /^bottlerocket/i.test(Name ?? '') ? 'bottlerocket' : intent.os;
    const os = /windows/i.test(`${Platform} ${PlatformDetails}`) ? 'windows' : named;
    const machine: Machine = {
      ...request,
      id,
      imageId,
      tags: mergeTags(TagSpecifications.find((each) => each.ResourceType === 'instance')?.Tags, request.tags),
      securityGroupIds: launcher.securityGroupIdsOf(request.data),
      os,
      launchAgent: os === 'windows' ? launchAgentOf(Name) : undefined,
      intent,
      launch,
      faults: this.environment.context.faults,
      state: 'running',
      boot: 'done',
      result: cleanBoot(intent),
      createdAt: LONG_AGO,
      onlineAt: LONG_AGO,
      bootEndsAt: LONG_AGO,
      tasksKilled: 0,
    };
    this.machines.set(id, machine);
    return machine;
  }
}
