// The app that cdk.json names, under cdk-nag's rules.
import { Validations } from 'aws-cdk-lib/core';
import { AwsSolutionsChecks } from 'cdk-nag';
import { app } from '../infra/app.ts';

Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
