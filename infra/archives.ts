// The zip files that Lambda runs. We make them for every way of installing, since CDK would copy each file's mode
// from the disk, and Lambda cannot read what `umask 077` leaves there.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import type { Deployment } from '../core/model/fleet.ts';
import { refuseToUploadSecrets } from '../core/user-data/uploaded-secrets.ts';
import { DEPLOYMENT_FILE, type FunctionName } from '../functions/catalog.ts';
import { packageRoot } from './package-root.ts';

const ZIP_OS_UNIX = 3;
const READABLE_FILE_MODE = 0o100644;

const handlers = new Map<FunctionName, Uint8Array>();

export function handlerArchive(name: FunctionName): Uint8Array {
  const archive = handlers.get(name) ?? zipFolder(join(packageRoot, 'dist', 'functions', name));
  handlers.set(name, archive);
  return archive;
}

export function layerArchive(deployment: Deployment): Uint8Array {
  refuseToUploadSecrets(deployment);
  return zip([[DEPLOYMENT_FILE, Buffer.from(JSON.stringify(deployment))]]);
}

function zipFolder(folder: string): Uint8Array {
  if (!existsSync(folder)) throw new Error(`${folder} is missing. Run "npm run build" first.`);
  const names = readdirSync(folder).sort();
  return zip(names.map((name) => [name, readFileSync(join(folder, name))]));
}

/** The same files give the same bytes on any machine. A zip file holds local times, so the fixed time is a local one. */
function zip(files: [string, Uint8Array][]): Uint8Array {
  return zipSync(Object.fromEntries(files), {
    mtime: new Date(1980, 0, 2),
    os: ZIP_OS_UNIX,
    attrs: READABLE_FILE_MODE << 16,
  });
}
