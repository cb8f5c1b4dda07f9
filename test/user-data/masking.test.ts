import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { textOf } from '../../core/user-data/content.ts';
import { lintUserData } from '../../core/user-data/lint/index.ts';
import { maskUserData } from '../../core/user-data/secrets/encoded.ts';
import { createMasker } from '../../core/user-data/secrets/values.ts';

describe('a lint message', () => {
  const messagesOf = (text: string) =>
    lintUserData(Buffer.from(text), { cluster: 'default' })
      .filter(({ rule }) => rule !== 'secret')
      .map(({ message }) => message);

  it.each([
    '#cloud-config\npassword: !Hunter2\n',
    '#cloud-config\npassword: |Hunter2\n',
    '#cloud-config\npassword: "a"Hunter2\n',
    '#cloud-config\npassword: "\\UHunter2abc"\n',
    '#cloud-config\nunnamed: !Hunter2\n',
    'version: 1.0\ntasks:\n  - task: setAdminAccount\n    data: >Hunter2\n',
    '#cloud-config\npassword: ab{{Hunter2}}\n',
    '#!/bin/bash\nexport DB_PASSWORD=ab{{Hunter2}}\n',
  ])('about %j does not quote the secret', (text) => {
    const messages = messagesOf(text);
    expect(messages).not.toEqual([]);
    expect(messages.join()).not.toContain('unter2');
  });

  it('keeps its own words, even where a secret has them too', () => {
    const broken = '#cloud-config\nruncmd: reboot\n';
    expect(messagesOf(`${broken}password: runcmd\n`)).toEqual(messagesOf(broken));
  });
});

describe('masked user data', () => {
  const script = (value: string) => `#!/bin/sh\n${'# padding\n'.repeat(9)}export API_TOKEN=${value}\n`;
  const base64 = (data: string | Buffer) => Buffer.from(data).toString('base64');
  const masked = (data: string | Buffer) => textOf(maskUserData(Buffer.from(data)));

  it.each<[string, (text: string) => string]>([
    ['plain text', (text) => text],
    ['a command', (text) => `#!/bin/sh\necho ${base64(text)} | base64 -d | sh\n`],
    ['a file', (text) => `#cloud-config\nwrite_files:\n- content: ${base64(text)}\n  encoding: b64\n`],
    ['an encoded PowerShell command', (text) => `powershell -EncodedCommand ${base64(Buffer.from(text, 'utf16le'))}`],
  ])('changes only the secret in %s', (_, wrap) => {
    expect(masked(wrap(script('hunter2')))).toBe(wrap(script('MASKED')));
    expect(masked(gzipSync(wrap(script('hunter2'))))).toBe(wrap(script('MASKED')));
  });

  it('has no secret in a gzipped MIME part whose base64 is wrapped', () => {
    const body = base64(gzipSync(script('hunter2'))).replace(/.{64}/g, '$&\r\n');
    const [, part = ''] = masked(`Content-Transfer-Encoding: base64\r\n\r\n${body}\r\n--B--\r\n`).split(/\r\n\r\n|--B/);
    expect(textOf(Buffer.from(part, 'base64'))).toBe(script('MASKED'));
  });

  it('is the same bytes where there is no secret', () => {
    const bytes = gzipSync('#!/bin/sh\necho héllo /usr/local/share/applications\n');
    expect(maskUserData(bytes)).toBe(bytes);
  });
});

describe("a host's log", () => {
  const hidden = btoa('export API_TOKEN=tr0ub4dor-and-3\n');
  const script = `#!/bin/sh\nDB_PASSWORD='c0rrect-h0rse stapl'\nPIN_SECRET=42\necho ${hidden} | base64 -d | sh\n`;
  const mask = createMasker([gzipSync(script)]);

  it.each([
    ['a value with nothing to mark it', 'login c0rrect-h0rse stapl refused', 'login **** refused'],
    ['a word that the shell split off', 'stapl: command not found', '****: command not found'],
    ['a value at the cut end of a line', 'running with c0rrect-h', 'running with ****'],
    ['a value that the user data holds in base64', 'bad tr0ub4dor-and-3!', 'bad ****!'],
    ['what only looks like a secret', 'OTHER_TOKEN=abcdefgh', 'OTHER_TOKEN=****'],
  ])('loses %s', (_, log, masked) => expect(mask(log)).toBe(masked));

  it('keeps everything else', () => {
    const log = 'line 42: mount.efs: not found\n';
    expect(mask(log)).toBe(log);
  });
});
