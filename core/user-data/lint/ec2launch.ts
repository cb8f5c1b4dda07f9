// Reads Windows user data in EC2Launch v2's YAML or JSON format for the lint, and adds what it finds to `boot`, the
// lint's model of what the user data does.
// https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/ec2launch-v2-task-definitions.html
import { isMap, isScalar, isSeq, parseDocument, visit } from 'yaml';
import { reasonOf } from '../../config/yaml-document.ts';
import { type Boot, locator, type SourceText, sourceAt, sourceOn, withoutComments } from './boot.ts';
import { lintError, lintWarning } from './finding.ts';
import { readPowerShell } from './windows.ts';

const RULE = 'cloud-config-invalid';
const SCRIPT_KEYS = ['frequency', 'type', 'runAs', 'content'];

const hasKey = (text: string, key: string): boolean => new RegExp(`(?:^|[\\s{,\uFEFF])["']?${key}["']? *:`).test(text);

export function isEc2Launch(text: string): boolean {
  return hasKey(text, 'tasks') && (hasKey(text, 'version') || hasKey(text, 'task'));
}

export function readEc2Launch(source: SourceText, boot: Boot): void {
  boot.platform = 'windows';
  // `unread` is code that the lint has not followed in full. Of the tasks, only the scripts are read.
  boot.unread.push(withoutComments(source.text));
  const lineAt = locator(source);
  const document = parseDocument(source.text, { uniqueKeys: false, prettyErrors: false });
  const [problem] = document.errors;
  if (problem || !isSeq(document.get('tasks'))) {
    const reason = problem ? `not valid YAML (${reasonOf(problem)})` : 'no list of tasks';
    // EC2Launch's parser, like PyYAML, lets a quote or bracket run on over lines that are not indented.
    const report = /^Flow|^Missing closing|^Comments/.test(problem?.message ?? '') ? lintWarning : lintError;
    const message = `This is ${reason}, so EC2Launch runs none of it. Check indentation and quotes.`;
    boot.findings.push(report(RULE, lineAt(problem?.pos[0] ?? 0), message));
    return;
  }
  if (!document.has('version')) {
    boot.findings.push(
      lintWarning(RULE, source.lineOf(0), 'EC2Launch needs a "version", such as 1.1, beside "tasks".'),
    );
  }
  visit(document, {
    Map(_, task) {
      const inputs = task.get('inputs');
      if (task.get('task') !== 'executeScript' || !isSeq(inputs)) return;
      for (const input of inputs.items.filter((item) => isMap(item))) {
        const missing = input.has('<<') ? [] : SCRIPT_KEYS.filter((key) => !input.has(key));
        const message = `EC2Launch needs ${missing.join(' and ')} to run this script.`;
        if (missing.length > 0) boot.findings.push(lintWarning(RULE, lineAt(input.range?.[0] ?? 0), message));
        const content = input.get('content', true);
        if (!isScalar(content)) continue;
        const [text, line] = [String(content.value), lineAt(content.range?.[0] ?? 0)];
        readPowerShell(content.type === 'BLOCK_LITERAL' ? sourceAt(text, line + 1) : sourceOn(text, line), boot);
      }
    },
  });
}
