import { AwsError, NotModelled } from '../aws/service.ts';
import { WorldError, type WorldEvent } from '../aws/world/index.ts';
import { sleep } from './clock.ts';
import type { Cloud } from './cloud.ts';

export interface Players {
  /** Left out where no service is deployed. */
  refreshMachine?: string;
  onImage?(imageId: string): Promise<void>;
  /** Called when AWS rejects a call that one of the world's events made. The simulation goes on. */
  onRejected(message: string): void;
}

/** Runs `act` at that simulated second. The simulation does not end before it has finished. */
export function schedule(cloud: Cloud, at: number, label: string, act: () => unknown): void {
  cloud.activity.track(`${label} at second ${at}`, sleep(Math.round(at * 1000)).then(act));
}

export function scheduleEvents(cloud: Cloud, events: readonly WorldEvent[], players: Players): void {
  for (const event of events) {
    schedule(cloud, event.at, `the ${event.type} event`, () =>
      play(cloud, event, players).catch((error: unknown) => {
        const place = `The ${event.type} event at second ${event.at}`;
        if (error instanceof NotModelled)
          throw new WorldError(`${place}: ${error.message} Correct it in the world file.`);
        if (!(error instanceof AwsError)) throw error;
        players.onRejected(`${place} was turned down: ${error.code}: ${error.message}`);
      }),
    );
  }
}

async function play(cloud: Cloud, event: WorldEvent, { refreshMachine, onImage }: Players): Promise<void> {
  switch (event.type) {
    case 'call':
      await cloud.gateway.call(event.operation, event.input);
      return;
    case 'execute':
      if (refreshMachine) cloud.executions.start(refreshMachine, undefined, JSON.stringify(event.input));
      return;
    case 'stop':
      for (const execution of cloud.executions.all()) {
        const isMeant = execution.machine.arn === refreshMachine && JSON.parse(execution.input)?.fleet === event.fleet;
        if (isMeant) execution.stop({ status: 'ABORTED' });
      }
      return;
    case 'http':
      if (refreshMachine) cloud.record({ type: 'http', ...(await cloud.api.post(event)) });
      return;
    default:
      cloud.account.applyEvent(event);
      if (event.type === 'image') await onImage?.(event.image.ImageId);
  }
}
