import type { Command } from 'commander';
import { InputError } from '../core/model/errors.ts';
import { configOption, envOption, examples, jsonOption } from './options.ts';
import { printJson, printLines, printWarnings } from './output.ts';

function listed(kind: string, names: string[]): string {
  return names.length === 0 ? '' : ` ${kind}${names.length === 1 ? '' : 's'}: ${names.join(', ')}.`;
}

async function validate({ config, env, json }: { config: string; env?: string; json?: boolean }): Promise<void> {
  const { chooseDeployment } = await import('../core/config/choose-environment.ts');
  const { refuseOtherRegions } = await import('../infra/same-region.ts');
  const { loadDeployments } = await import('../core/planning/deployment.ts');
  const { warnOfUnmetAfter } = await import('../core/config/unmet-after.ts');
  const { rehearse } = await import('../core/user-data/rehearsal.ts');
  const { refuseToUploadSecrets } = await import('../core/user-data/uploaded-secrets.ts');
  const { checkPolicySizes } = await import('../infra/iam/sizes.ts');
  try {
    const all = loadDeployments(config);
    const deployments = env === undefined ? all : [chooseDeployment(all, { env })];
    for (const each of deployments) if (each.environment) refuseOtherRegions(each, each.environment.region);
    const rehearsals = deployments.flatMap(({ fleets, files }) => fleets.map((fleet) => rehearse(fleet, files)));
    const errors = new Set(rehearsals.flatMap((rehearsal) => rehearsal.errors));
    if (errors.size > 0) throw new InputError([...errors].join('\n'));
    for (const each of deployments) refuseToUploadSecrets(each);

    const fleets = [...new Set(deployments.flatMap((each) => each.fleets.map(({ name }) => name)))];
    const environments = deployments.flatMap(({ environment }) => environment?.name ?? []);
    const warnings = [
      ...new Set([
        ...rehearsals.flatMap((rehearsal) => rehearsal.warnings),
        ...deployments.flatMap(checkPolicySizes),
        ...warnOfUnmetAfter(deployments),
      ]),
    ];
    printWarnings(warnings);
    if (json)
      printJson({ valid: true, fleets, ...(environments.length > 0 && { environments }), problems: [], warnings });
    else printLines([`${config} is valid.${listed('Fleet', fleets)}${listed('Environment', environments)}`]);
  } catch (error) {
    if (json && error instanceof InputError) printJson({ valid: false, problems: error.message.split('\n') });
    throw error;
  }
}

export function register(program: Command): void {
  program
    .command('validate')
    .description('check the fleet file and its templates, offline')
    .addOption(configOption())
    .addOption(envOption('only this environment'))
    .addOption(jsonOption())
    .addHelpText('after', examples('validate', 'validate --config prod/fleets.yaml --json'))
    .action(validate);
}
