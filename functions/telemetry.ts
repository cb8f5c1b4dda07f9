// Logs and metrics, through Powertools. Both are redirected from the process's own streams to `Runtime.writeLog`.
import { LogFormatter, Logger, LogItem } from '@aws-lambda-powertools/logger';
import type { LogAttributes, UnformattedAttributes } from '@aws-lambda-powertools/logger/types';
import { Metrics } from '@aws-lambda-powertools/metrics';
import type { RefreshService } from '../core/workflow/service.ts';
import type { Runtime } from './runtime.ts';

/** The dashboard and people's saved queries select these fields by name. */
class FieldFormatter extends LogFormatter {
  formatAttributes(
    { timestamp, logLevel, message, lambdaContext }: UnformattedAttributes,
    more: LogAttributes,
  ): LogItem {
    const { functionName, awsRequestId, coldStart } = lambdaContext ?? {};
    const attributes = { timestamp: timestamp.toISOString(), level: logLevel, message };
    return new LogItem({ attributes: { ...attributes, functionName, awsRequestId, coldStart, ...more } });
  }
}

export function createLogger(runtime: Runtime): Logger {
  class RuntimeLogger extends Logger {
    protected override printLog(_level: number, item: LogItem): void {
      runtime.writeLog(JSON.stringify(item.getAttributes(), this.getJsonReplacer()));
    }
  }
  return new RuntimeLogger({ logFormatter: new FieldFormatter() });
}

/** Writes each value as its own embedded metric format line, because the metrics of one line share their dimensions. */
export function createMetric(runtime: Runtime): RefreshService['metric'] {
  const metrics = new Metrics({ namespace: 'FleetRefresh' });
  // With Powertools' `service` dimension, CloudWatch would take these for other metrics than the alarms watch.
  metrics.clearDefaultDimensions();
  return (name, value, unit, dimensions = {}) => {
    metrics.addDimensions(dimensions).addMetric(name, unit, value);
    runtime.writeLog(JSON.stringify(metrics.serializeMetrics()));
    metrics.clearMetrics();
    metrics.clearDimensions();
  };
}
