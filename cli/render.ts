import { type Command, InvalidArgumentError, Option } from 'commander';
import { InputError } from '../core/model/errors.ts';
import { awsCommand, configOption } from './options.ts';
import { printJson } from './output.ts';
import type { RenderFleetOptions } from './render-fleet.ts';

interface RenderOptions extends RenderFleetOptions {
  template?: string;
  vars?: string;
  json?: boolean;
}

function collectVariable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const split = text.indexOf('=');
  if (split < 1) throw new InvalidArgumentError('Write it as name=value.');
  return { ...earlier, [text.slice(0, split)]: text.slice(split + 1) };
}

async function renderFile(template: string, vars?: string): Promise<Uint8Array> {
  const { readInputFile } = await import('../core/config/input-file.ts');
  const { renderTemplate, renderWithVarsFile } = await import('../core/user-data/template/index.ts');
  const source = readInputFile(template);
  return Buffer.from(
    vars ? renderWithVarsFile(source, template, readInputFile(vars), vars) : renderTemplate(source, template, {}),
  );
}

async function bytesFor(fleet: string | undefined, options: RenderOptions): Promise<Uint8Array> {
  if (options.template && !fleet) return renderFile(options.template, options.vars);
  if (fleet && !options.template && !options.vars)
    return (await import('./render-fleet.ts')).renderFleet(fleet, options);
  throw new InputError(
    'Name either a fleet, as in "render web", or a file, as in "render --template F --vars F.json".',
  );
}

async function render(fleet: string | undefined, options: RenderOptions): Promise<void> {
  const bytes = await bytesFor(fleet, options);
  const { contentOf } = await import('../core/user-data/content.ts');
  if (options.json) {
    const [text, base64] = [Buffer.from(contentOf(bytes)).toString(), Buffer.from(bytes).toString('base64')];
    printJson({ text, base64, bytes: bytes.length });
  } else {
    // A terminal cannot show gzipped bytes, so it gets the unpacked text. A pipe or file gets the exact bytes.
    process.stdout.write(process.stdout.isTTY ? contentOf(bytes) : bytes);
  }
}

export function register(program: Command): void {
  awsCommand(
    program,
    'render [fleet]',
    "print a fleet's user data, or render a template",
    'render web',
    'render web --var efs_id=fs-0123456789abcdef0',
    'render --template user-data.sh.tpl --vars vars.json',
  )
    .option('--template <file>', "render this instead, as Terraform's templatefile does")
    .option('--vars <file>', "the template's variables, as a JSON object")
    .addOption(
      new Option('--var <name=value>', 'stands in for a lookup, image_id or region, so that AWS is not asked for it')
        .argParser(collectVariable)
        .conflicts('template'),
    )
    .addOption(configOption())
    .action(render);
}
