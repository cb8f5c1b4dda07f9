#!/usr/bin/env node
import { Command } from 'commander';
import { reportFailure } from './failure.ts';

const program: Command = new Command('fleet-refresh')
  .description('Rolls Auto Scaling groups onto a new AMI, and keeps each old instance until its replacement works.')
  .exitOverride();

await program.parseAsync().catch(reportFailure);
