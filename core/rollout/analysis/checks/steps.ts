// The `steps` check: before it is admitted, a launched host must pass the user's own `launch` steps from the fleet
// file.

import { runSteps } from '../jobs.ts';
import type { Check } from './types.ts';

export const passesSteps: Check = ({ host, passed: before, observed, groupFacts }) => {
  const steps = groupFacts.config.steps.filter(({ when }) => when === 'launch');
  const { passed, effects, waitingFor, failure } = runSteps(host, steps, before, observed);
  if (failure) return { is: 'failed', symptom: failure, effects };
  return waitingFor ? { is: 'waiting', what: waitingFor, passed, effects } : { is: 'passed', effects };
};
