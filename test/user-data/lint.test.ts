import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LINT_RULES } from '../../core/model/lint-rules.ts';
import { type LintOptions, lintUserData } from '../../core/user-data/lint/index.ts';
import { joinParts } from '../../core/user-data/multipart.ts';

const JOIN = 'echo ECS_CLUSTER=shop >> /etc/ecs/ecs.config';
const CONFIG = '/etc/ecs/ecs.config';

const bare = (...lines: string[]) => ['#!/bin/bash', ...lines, ''].join('\n');
/** The given lines start at line 3. */
const host = (...lines: string[]) => bare(JOIN, ...lines);
/** The given lines start at line 3. */
const cloud = (...lines: string[]) => ['#cloud-config', `bootcmd: ["${JOIN}"]`, ...lines, ''].join('\n');
const windows = (...lines: string[]) => ['<powershell>', ...lines, '</powershell>', ''].join('\n');
const jinja = (text: string) => `## template: jinja\n${text}`;
/** The first part's text starts at line 7, and each further part's three lines after the end of the last. */
const configs = (...parts: string[]) =>
  `Content-Type: multipart/mixed; boundary=B\nMIME-Version: 1.0\n\n${parts.map((part) => `--B\nContent-Type: text/cloud-config\n\n${part}\n`).join('')}--B--\n`;
const SIGNAL = '/opt/aws/bin/cfn-signal -e $? --stack shop --resource Hosts';
const OWN_ID = 'id=$(ec2-metadata --quiet --instance-id)';
const INITIALIZE = 'Initialize-ECSAgent -Cluster shop';
const JOINS = `runcmd: ["${JOIN}"]`;
const launch = (content: string) => {
  const inputs = [{ frequency: 'once', type: 'powershell', runAs: 'localSystem', content }];
  return JSON.stringify({ version: '1.1', tasks: [{ task: 'executeScript', inputs }] });
};

function lint(text: string | Uint8Array, options: LintOptions = {}): string[] {
  const findings = lintUserData(Buffer.from(text), { cluster: 'shop', ...options });
  return findings.map(({ severity, rule, line }) => `${severity} ${rule} ${line}`);
}

const mistakes: Record<string, (string | Uint8Array)[]> = {
  'error no-header 1': [
    `${JOIN}\n`,
    `\uFEFF${host()}`,
    `# set up the host\n${host()}`,
    host().replace('#!', '#'),
    cloud().replace('#', '# '),
    '<powershell>\nInitialize-ECSAgent -Cluster shop\n',
    joinParts([{ content: host() }]).replace('"MIMEBOUNDARY"', '"other"'),
    joinParts([{ content: host() }])
      .replace('MIME-Version: 1.0', 'X: y')
      .replace('Mime-Version', 'X'),
  ],
  'warning no-header 1': [`\n${host()}`, `  ${host()}`],
  'error no-header 9': [joinParts([{ content: JOIN }])],
  'error already-base64 1': [
    btoa(host()),
    btoa(host()).replace(/.{20}/g, '$&\r\n'),
    gzipSync(host()).toString('base64'),
  ],
  'error shell-syntax 3': [
    host('echo "unclosed'),
    host('fi'),
    host('echo ${HOME'),
    host('for x in a b; do echo $x'),
    host('echo $(date'),
    host('x=$(if true; then)'),
    host('cat > /etc/motd <<END', 'hello', '  END', 'touch /run/done'),
    cloud('runcmd: ["if true; then"]'),
  ],
  'error shell-syntax 1': [host().replaceAll('\n', '\r')],
  'warning shell-syntax 3': [host('touch /run/done\r')],
  'warning slash-comment 3': [
    host('// set up'),
    host('  //set up'),
    host('/* set up */'),
    host('yum install -y jq // for parsing'),
    cloud('runcmd: ["// set up"]'),
    windows('Initialize-ECSAgent -Cluster shop', '// set up'),
  ],
  'error slash-comment 4': [host('set -euo pipefail', '// set up')],
  'error cloud-config-invalid 3': [
    cloud('runcmd: touch /run/done'),
    cloud('runcmd: [true]'),
    cloud('runcmd: [date').trimEnd(),
    cloud('write_files: { path: /etc/motd }'),
    cloud('write_files: [{ content: hello }]'),
    cloud('packages: nginx jq'),
    cloud('hostname: !Ref Name'),
    '[settings.ecs]\ncluster = "shop"\nloglevel = debug\n',
  ],
  'error cloud-config-invalid 4': [cloud('runcmd:', '  - echo state: ready'), cloud('runcmd:', '\t- date')],
  'warning cloud-config-invalid 3': [cloud('runcmds: [date]'), cloud('write-files: []')],
  'warning cloud-config-invalid 4': [cloud('runcmd: [', 'date', ']'), cloud('runcmd: [date]', 'runcmd: [date]')],
  'error unresolved-placeholder 3': [
    host('echo "${AWS::StackName}"'),
    host('echo ${var.name}'),
    host('echo ${aws_efs_file_system.data.id}'),
    host('echo ${Bucket.Arn}'),
    cloud('runcmd: ["echo ${AWS::Region}"]'),
  ],
  'error unresolved-placeholder 4': [host('set -euo pipefail', 'echo "${efs_id}"'), host('set -o nounset', 'a=${b}')],
  'error unresolved-placeholder 2': [bare(`echo ECS_CLUSTER=\${cluster_name} >> ${CONFIG}`)],
  'warning unresolved-placeholder 4': [
    host('set -u', 'test -f /a && echo ${b}'),
    host('set -u; set +u', 'a=${b}'),
    host('(set -u)', 'a=${b}'),
  ],
  'warning unresolved-placeholder 3': [
    host('echo ${efs_id}'),
    host('echo $${HOME}'),
    host("echo '${AWS::Region}'"),
    host('hostname {{ name }}'),
    host('%{ if debug }'),
    host('echo "<your-bucket>"'),
    cloud('hostname: ${AWS::StackName}'),
    cloud('hostname: ${name}'),
    windows('Initialize-ECSAgent -Cluster shop', 'Write-Host ${AWS::Region}'),
  ],
  'warning cluster-missing 1': [
    '',
    bare(`# ${JOIN}`),
    bare('export ECS_CLUSTER=shop'),
    bare('echo ECS_CLUSTER=shop'),
    bare('echo ECS_CLUSTER=shop >> /etc/ecs/ecs.conf'),
    bare(`echo export ECS_CLUSTER=shop >> ${CONFIG}`),
    bare(`echo '#ECS_CLUSTER=shop' >> ${CONFIG}`),
    bare(`echo ECS_LOGLEVEL=debug | sudo tee -a ${CONFIG} > /dev/null`),
    windows('# Initialize-ECSAgent -Cluster shop'),
    '[settings.host-containers.admin]\nenabled = true\n',
  ],
  'warning cluster-missing 3': [host(`echo ECS_LOGLEVEL=debug > ${CONFIG}`), host(`echo A=b | tee ${CONFIG}`)],
  'error cluster-mismatch 3': [
    host(`echo "ECS_CLUSTER=other" >> ${CONFIG}`),
    host(`echo ECS_CLUSTER= >> ${CONFIG}`),
    host(`sed -i 's/ECS_CLUSTER=.*/ECS_CLUSTER=other/' ${CONFIG}`),
    bare(`cat <<'END' >> ${CONFIG}`, 'ECS_CLUSTER=shop-2', 'END'),
    bare(`cat <<END | sudo tee -a ${CONFIG} > /dev/null`, 'ECS_CLUSTER=other', 'END'),
    bare('NAME=other', `echo "ECS_CLUSTER=\${NAME}" >> ${CONFIG}`),
    bare('{', 'echo ECS_CLUSTER=other', `} >> ${CONFIG}`),
    bare('date', `printf 'A=b\\nECS_CLUSTER=%s\\n' other > ${CONFIG}`),
    bare('date', `sudo bash -c "echo ECS_CLUSTER=other >> ${CONFIG}"`),
    windows('Import-Module ECSTools', "initialize-ecsagent -EnableTaskIAMRole -cluster 'other'"),
    windows('', '[Environment]::SetEnvironmentVariable("ECS_CLUSTER", "other", "Machine")'),
    '# settings\n[settings.ecs]\ncluster = "other"\n',
  ],
  'error cluster-mismatch 7': [
    cloud('write_files:', `- path: ${CONFIG}`, '  content: |', '    A=b', '    ECS_CLUSTER=x'),
  ],
  'error agent-deadlock 3': [
    host('systemctl restart ecs.service'),
    host('/usr/bin/systemctl --now enable ecs'),
    host('sudo -E service ecs start'),
    host('nohup systemctl start ecs || true'),
    host('bash -c "systemctl start ecs"'),
    host('while ! curl -sf 127.0.0.1:51678/v1/metadata; do sleep 2; done'),
    host('while true; do', '  ARN=$(curl -s localhost:51678/v1/metadata) && break', 'done'),
    host('until systemctl is-active --quiet ecs; do sleep 1; done'),
    host('agent() { systemctl start ecs; }', 'agent'),
    host('retry() { until "$@"; do sleep 1; done; }; retry systemctl start ecs'),
    cloud('runcmd: [[systemctl, start, ecs]]'),
  ],
  'error agent-deadlock 4': [host('cat > /opt/up.sh <<END', 'systemctl start ecs', 'END', 'bash /opt/up.sh')],
  'error agent-deadlock 6': [cloud('runcmd:', '  - |', '    date', '    systemctl start ecs')],
  'error agent-deadlock 11': [gzipSync(joinParts([{ content: host('systemctl start ecs') }]))],
  'warning agent-deadlock 3': [
    host('timeout 60 systemctl start ecs'),
    host('for try in 1 2 3; do curl localhost:51678 && break; done'),
  ],
  'warning upstart-command 3': [
    host('start ecs'),
    host('sudo /sbin/restart ecs'),
    host('initctl reload-configuration'),
  ],
  'warning blocking-systemctl 3': [host('systemctl restart docker'), host('service docker start')],
  'warning blocking-systemctl 2': [`#cloud-config\nbootcmd: [systemctl start nginx, "${JOIN}"]\n`],
  'error blocking-systemctl 3': [host('cloud-init status --wait')],
  'error blocking-systemctl 6': [
    host('cat > /etc/systemd/system/app.service <<END', 'After=ecs.service', 'END', 'systemctl enable --now app'),
  ],
  'warning tmp-write 3': [
    cloud('write_files: [{ path: /tmp/site.conf, content: hello }]'),
    cloud('runcmd: ["curl -o /tmp/setup.sh https://example.com/setup.sh"]'),
    host('echo ready > /tmp/state'),
  ],
  'warning mount-not-persistent 3': [
    host('mount -t nfs4 -o nfsvers=4.1 files.example.com:/ /srv'),
    host('mount /dev/xvdf /data', 'echo "/dev/xvdg /logs xfs defaults 0 0" >> /etc/fstab'),
    host('mount -t efs fs-12345678:/ efs', 'echo "fs-87654321:/ /other efs _netdev 0 0" >> /etc/fstab'),
    host('until mount.efs fs-12345678 /srv; do sleep 1; done', '# see /etc/fstab'),
    cloud('runcmd: [[mount, -t, efs, "fs-12345678:/", /srv]]'),
  ],
  'warning secret 3': [
    host('export DB_PASSWORD=hunter2hunter2'),
    host(`export AWS_ACCESS_KEY_ID=AKIA${'Q'.repeat(16)}`),
    host('git clone https://deploy:s3cr3tvalue@example.com/app.git'),
    host('docker login -u ci -p s3cr3tvalue example.com'),
    cloud('password: s3cr3tvalue'),
    host('echo "-----BEGIN RSA PRIVATE KEY-----', 'AAAAAAAAAAAA', '-----END RSA PRIVATE KEY-----" > /root/key'),
  ],
};

/** What may never run, or may be meant, is no error. */
const doubts: Record<string, string[]> = {
  'warning agent-deadlock 3': [
    host('if systemctl is-active --quiet ecs; then systemctl restart ecs; fi'),
    host('systemctl is-active --quiet ecs && systemctl restart ecs'),
    host('case $(uname -m) in arm*) service ecs start;; esac'),
    host('test -f /var/lib/done || exit 0; systemctl start ecs'),
    host('up() { pgrep agent || return; systemctl restart ecs; }; up'),
    host('for unit in $(cat /etc/units); do systemctl start ecs; done'),
    host('systemctl start ecs $FLAGS'),
    host('if [ -f /etc/wait ]; then until curl localhost:51678; do sleep 1; done; fi'),
    host('until curl localhost:51678; do n=$(expr $n + 1); [ $n = 9 ] && break; done'),
  ],
  'warning blocking-systemctl 3': [host('[ -t 0 ] && cloud-init status --wait')],
  'warning cluster-mismatch 2': [bare(`grep -q ECS_CLUSTER ${CONFIG} || echo ECS_CLUSTER=other >> ${CONFIG}`)],
  'warning unresolved-placeholder 3': [host('if [ -x /opt/cfn ]; then /opt/cfn ${AWS::Region}; fi')],
  'warning shell-syntax 3': [host('cat > /etc/motd <<END', 'hello')],
};

const slips: Record<string, string[]> = {
  'error agent-deadlock 3': [
    host('systemctl daemon-reload && systemctl restart ecs'),
    host('date || exit 1; systemctl start ecs'),
    host('ok() { return 0; }; ok; systemctl start ecs'),
  ],
  'error agent-deadlock 4': [jinja(host('systemctl start ecs', 'echo {{ v1.region }}'))],
  'error cloud-config-invalid 3': [
    cloud('runcmd: [[wget, http://example.com/a?b=c]]'),
    cloud('runcmd: [[wget, example.com, -O, - ]]'),
    cloud('runcmd: [[test, a, =, b]]'),
    cloud('runcmd: [[rm, *.log]]'),
    cloud('hostname: {{ v1.local_hostname }}'),
    cloud('hostname:\tweb'),
    cloud('write_files: [{ path: /etc/port, content: 80 }]'),
  ],
  'warning cloud-config-invalid 3': [
    cloud('runcmd: [[echo, a, ">>", /etc/a]]'),
    cloud('runcmd: [[yum install -y jq]]'),
    cloud('write_files: [{ path: /etc/a, contents: a }]'),
    cloud('write_files: [{ path: /etc/a, permissions: 644 }]'),
    cloud('write_files: [{ path: /etc/a, encoding: b64, content: "a: b" }]'),
    '[settings.ecs]\ncluster = "shop"\n[kernel]\n',
  ],
  'warning cloud-config-invalid 11': [
    configs('runcmd: [systemctl start ecs]', JOINS),
    configs(JOINS, 'runcmd: [date]\nmerge_how: list(append)+dict()'),
    configs('runcmd: [date]', `${JOINS}\nmerge_type: dict(replace,recurse_array)+list(append)`),
  ],
  'warning cloud-config-invalid 1': [launch('Initialize-ECSAgent -Cluster shop').replace('"runAs"', '"runas"')],
  'error cluster-mismatch 1': [launch('Initialize-ECSAgent -Cluster other\n')],
  'error unresolved-placeholder 4': [
    jinja(host('echo ${#HOSTS[@]}')),
    jinja(host("docker inspect -f '{{.Id}}' app")),
    jinja(host('echo {{ v1.region }')),
    jinja(host('{% if v1.region %}', 'date')),
  ],
  'warning shell-syntax 3': [host('NAME = shop'), host('echo “a b”'), host('rm –f /a')],
  'warning settings-invalid 3': [
    host(`echo ECS_INSTANCE_ATTRIBUTES={"tier":"web"} >> ${CONFIG}`),
    host(`echo ECS_INSTANCE_ATTRIBUTES={\\"a\\":\\"b\\",\\"c\\":\\"d\\"} >> ${CONFIG}`),
    host(`echo "ECS_INSTANCE_ATTRIBUTES={"tier":"$TIER"}" >> ${CONFIG}`),
    host(`echo ECS_AVAILABLE_LOGGING_DRIVERS=["json-file","awslogs"] >> ${CONFIG}`),
    host(`echo export ECS_LOGLEVEL=debug >> ${CONFIG}`),
    host(`echo ECS_LOGLEVEL=debug ECS_RESERVED_MEMORY=256 >> ${CONFIG}`),
    host('echo "{"log-driver": "local"}" > /etc/docker/daemon.json'),
    host('echo "fs-12345678:/ /srv efs defaults 0 0" >> /etc/fstab'),
    host('echo "$EFS:/ /srv efs _netdev,iam 0 0" | tee -a /etc/fstab'),
    host('echo "fs-12345678:/ /srv efs _netdev, tls 0 0" >> /etc/fstab'),
    host('echo "/dev/xvdf /data xfs defaults 0 0" > /etc/fstab'),
    host('mount -t efs -o accesspoint=fsap-1 fs-12345678:/ /srv; umount /srv'),
    cloud('mounts: [["fs-12345678:/", /srv, efs, tls]]'),
  ],
  'warning interactive-command 3': [
    host('yum install amazon-efs-utils'),
    host('sudo dnf --refresh upgrade'),
    host('apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install jq'),
    cloud('runcmd: [[zypper, install, jq]]'),
  ],
  'warning cut-short 3': [
    host('reboot', 'touch /run/done'),
    host(`set -e; if [ -x /opt/aws ]; then ${SIGNAL}; fi`, 'touch /run/done'),
  ],
  'error cut-short 3': [
    host(SIGNAL, 'touch /run/done').replace('bash', 'bash -xe'),
    host(`set -euo pipefail; done_() { ${SIGNAL}; }; done_`, 'touch /run/done'),
    host('aws cloudformation signal-resource --stack-name shop --status SUCCESS'),
    cloud(`runcmd: [set -e, "${SIGNAL}", date]`),
  ],
  'error load-balancer-deadlock 4': [
    host(OWN_ID, 'aws elbv2 wait target-in-service --target-group-arn "$1" --targets Id="$id"'),
    host(OWN_ID, 'until [ "$s" = InService ]; do', 's=$(aws elb describe-instance-health --instances $id)', 'done'),
  ],
  'warning load-balancer-deadlock 3': [
    host('aws --region us-east-1 elb wait any-instance-in-service --load-balancer-name db'),
    host('for n in 1 2 3; do aws elbv2 describe-target-health | grep -w healthy && break; done'),
    windows(INITIALIZE, 'do { $s = Get-ELB2TargetHealth -TargetGroupArn $a } while ($s -ne "healthy")'),
  ],
  'warning settings-invalid 2': [windows(`echo ECS_LOGLEVEL=debug >> ${CONFIG}`, INITIALIZE)],
  'warning shell-syntax 2': [windows('sudo systemctl daemon-reload', INITIALIZE)],
  'error cluster-mismatch 2': [windows('Initialize-ECSAgent \u2014Cluster \u201Cother\u201D')],
};

test("Linux's way to name the cluster sets none on Windows", () => {
  const current = Buffer.from(windows(INITIALIZE));
  expect(lint(windows(JOIN), { current })).toEqual(['error cluster-missing 1', 'warning settings-invalid 2']);
});

const harmless: string[] = [
  host('set -e', SIGNAL),
  host('set -e', SIGNAL, 'exit 0'),
  host(SIGNAL, 'date'),
  host('set -e', `${SIGNAL} || true`, 'date'),
  host('set -e', 'set +e', SIGNAL, 'date'),
  host('set -e', `trap '${SIGNAL}' EXIT`, 'date'),
  host('set -e', `if date; then ${SIGNAL}; else date; fi`),
  host('set -e', `date || { ${SIGNAL.replace('$?', '1')}; date; exit 1; }`, 'date'),
  host('set -e', 'cfn-signal -e 0 "https://example.com/handle"', 'date'),
  host(OWN_ID, 'aws elbv2 register-targets --targets Id=$id', 'aws elbv2 wait target-in-service --targets Id=$id'),
  host('aws elbv2 describe-target-health', 'aws elbv2 wait target-in-service &'),
  windows('Initialize-ECSAgent \u2013Cluster \u201Cshop\u201D \u2013EnableTaskIAMRole'),
  windows('[Environment]::SetEnvironmentVariable(\u2018ECS_CLUSTER\u2019, \u2018shop\u2019, "Machine")'),
  launch('Initialize-ECSAgent \u2013Cluster shop'),
  host('SECRETS_BUCKET=shop-agents', 'export S3_BUCKET_FOR_SECRETS=shop-agents', 'TOKEN_TABLE=shop-sessions'),
  host('exec > >(tee /tmp/user-data.log) 2>&1', 'date >> /tmp/boot_log.txt', 'env > /tmp/install.out'),
  cloud('runcmd: ["date >> /tmp/setup.log"]'),
  cloud('runcmd: [[wget, -O, -, http://example.com/a], [tar, -xf, -], [sh, -c, "a > b"]]#fetch'),
  cloud('runcmd: ""', 'write_files: {}', 'final_message: "a\tb"  # a\ttab', 'hostname: !!python/unicode web'),
  cloud("write_files: [{ path: /etc/a, permissions: 0644 }, { path: /etc/b, permissions: '644', defer: true }]"),
  jinja(`#cloud-config\nwrite_files:\n- path: ${CONFIG}\n  content: |\n    ECS_CLUSTER={{ ds.meta_data.cluster }}\n`),
  jinja(`#cloud-config\n{# a: b: c #}\nruncmd: {{ commands | tojson }}\n`),
  jinja(`#cloud-config\n{{ ds.user_keys }}\nhostname: {{ {'a': {'b': 1}}['a'] }}\n`),
  jinja(bare(`echo 'ECS_CLUSTER={{ v1.region }}' >> ${CONFIG}`, 'if true; then date; {{\n  "fi"\n}}')),
  jinja(host('{% if a %}', '{% raw %}echo ${#A[@]} {{.Id}}{% endraw %}', '{%- endif %}')),
  bare(`envsubst > ${CONFIG} <<'END'`, 'ECS_CLUSTER=${NAME}', 'END'),
  bare(`cat <<'END' | envsubst | tee ${CONFIG}`, 'ECS_CLUSTER=$NAME', 'ECS_RESERVED_PORTS=@', 'END'),
  bare(`sed s/@NAME@/shop/ > ${CONFIG} <<< ECS_CLUSTER=@NAME@`),
  bare(`echo ECS_CLUSTER=__ECS_NAME__ >> ${CONFIG}`, `sed -i s/__ECS_NAME__/shop/ ${CONFIG}`),
  bare(`echo ECS_CLUSTER=NAME >> ${CONFIG}`, `ed -s ${CONFIG} < /opt/edits`),
  bare(`sed -i '/ECS_CLUSTER=default/d' ${CONFIG}`, JOIN),
  bare(`sed -i 's/ECS_CLUSTER=.*/ECS_CLUSTER=other/' ${CONFIG}`, JOIN),
  bare('NAME=default', '. /etc/app.env', `echo ECS_CLUSTER=$NAME >> ${CONFIG}`),
  bare('NAME=default', 'read NAME < /etc/cluster', `echo ECS_CLUSTER=$NAME >> ${CONFIG}`),
  host('set -u', 'echo "a # b"; name=x', 'echo ${name}', 'exec tar -xf /a', 'archive ( data'),
  host('while systemctl is-active ecs; do sleep 1; done', 'systemctl --job-mode=ignore-dependencies start ecs'),
  host(`echo 'ECS_INSTANCE_ATTRIBUTES={"a": "b # c"}' >> ${CONFIG}`, `echo ECS_RESERVED_PORTS=[22,2375] >> ${CONFIG}`),
  host(`echo ECS_AVAILABLE_LOGGING_DRIVERS=[\\"awslogs\\"] >> ${CONFIG}`, `echo ECS_LOG_OPTS=$(cat /a) >> ${CONFIG}`),
  host(`echo "ECS_INSTANCE_ATTRIBUTES={\\"tier\\":\\"$TIER\\"}" >> ${CONFIG}`),
  host('cat > /etc/docker/daemon.json <<END', '{ "mtu": $MTU,', '"a": "b" }', 'END'),
  host('echo "a:/ /srv nfs4 defaults 0 0" >> /etc/fstab', 'echo "a:/ /b efs $OPTIONS 0 0" >> /etc/fstab'),
  host(
    'yum -qy install a',
    'yes | apt install a',
    'apt update',
    'zypper -n install a',
    'dnf $FLAGS install a',
    'reboot',
  ),
  host('echo assumeyes=1 >> /etc/yum.conf', 'yum install jq'),
  configs(
    JOINS,
    'runcmd: [date]\nmerge_how: [{ name: list, settings: [append] }, { name: dict, settings: [no_replace, recurse_list] }]',
  ),
  joinParts(
    [JOINS, 'runcmd: [date]'].map((content) => ({
      content,
      contentType: 'text/cloud-config',
      mergeType: 'list(append)+dict(recurse_array)',
    })),
  ),
  `From nobody\n${configs(JOINS)}`,
  configs(JOINS.replace('=', '=3D')).replace('config\n', 'config\nContent-Transfer-Encoding: quoted-printable\n'),
  launch('Import-Module ECSTools\nInitialize-ECSAgent -Cluster "shop"\n'),
  '<script>\npowershell -Command "& {Initialize-ECSAgent -Cluster \\"shop\\"}"\n</script>\n',
  "['settings'.'ecs']\n'cluster' = 'shop'\n",
  'settings = { ecs = { cluster = "shop" } }\n',
  'apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n',
  host().replaceAll('\n', '\r\n'),
  host().replace('#!/bin/bash', '#!/usr/bin/env bash'),
  `#!/usr/bin/python3\nopen("${CONFIG}", "a").write("ECS_CLUSTER=shop")\nprint(7 // 2)\n`,
  '#include\nhttps://example.com/user-data\n',
  `#cloud-boothook\n${JOIN}\nmount /dev/xvdf /data\n`,
  `## template: jinja\n${host('echo {{ v1.region }}')}`,
  joinParts([{ content: 'packages: [jq]', contentType: 'text/cloud-config' }, { content: host() }]),
  `MIME-Version: 1.0\nContent-Type: multipart/mixed;\n boundary=//\n\n--//\nContent-Transfer-Encoding: base64\n\n${btoa(host())}\n--//--`,
  host('exit 0', 'archive ( data'),
  host('//usr/bin/env true', 'curl https://example.com//a', 'echo a // b', 'x=a/b; echo ${x//a/b}', "jq '.a // 1'"),
  host('name=a; read -r other; for item in a; do echo ${name} ${other} ${item} ${HOME} ${unset:-x} ${x-a.b}; done'),
  host('. /etc/os-release', 'echo ${version}'),
  host('# ${AWS::Region}', "docker inspect -f '{{.Id}} {{end}}' app", "sed -i 's/{{name}}/x/' /etc/app.conf"),
  host("cat > /etc/agent.json <<'END'", '{"id": "${aws:InstanceId}", "log": "${log.dir}", "a": "{{b}}"}', 'END'),
  bare(`echo "ECS_CLUSTER=$(cat /etc/cluster)" >> ${CONFIG}`),
  bare(`echo ECS_CLUSTER=other >> ${CONFIG}`, JOIN),
  bare(`echo ECS_CLUSTER=other >> ${CONFIG}`, `sed -i 's/^ECS_CLUSTER=other/ECS_CLUSTER=shop/' ${CONFIG}`),
  bare(`if true; then ${JOIN}; else echo ECS_CLUSTER=other >> ${CONFIG}; fi`),
  bare(`echo ECS_CLUSTER=arn:aws:ecs:us-east-1:111122223333:cluster/shop >> ${CONFIG}`),
  bare(`tee -a ${CONFIG} <<-END`, '\tECS_CLUSTER="shop"', '\tEND'),
  bare(`FILE=${CONFIG}`, 'tee -a "$FILE" <<< ECS_CLUSTER=shop'),
  bare(`put() { echo "$1=$2" >> ${CONFIG}; }`, 'put ECS_CLUSTER shop'),
  bare(`aws s3 cp s3://config/ecs.config ${CONFIG} --region us-east-1`),
  bare('docker run -d --env=ECS_CLUSTER=shop amazon/amazon-ecs-agent', 'until curl localhost:51678; do sleep 1; done'),
  host('echo "ECS_CLUSTER=other is the old one"', `grep ECS_CLUSTER=other ${CONFIG}`),
  `#cloud-config\nwrite_files:\n- { path: ${CONFIG}, encoding: b64, content: ${btoa('ECS_CLUSTER=shop\n')} }\n`,
  windows('$name = "shop"', 'Initialize-ECSAgent `', '  -Cluster $name', '<#', '// note', '#>'),
  `<persist>true</persist>\r\n${windows('Initialize-ECSAgent -Cluster shop')}`,
  'version: 1.0\ntasks:\n- task: executeScript\n  inputs:\n  - { frequency: once, type: powershell, runAs: admin, content: Initialize-ECSAgent -Cluster shop }\n',
  'settings.ecs.cluster = "shop"\r\n',
  host('systemctl enable ecs', 'systemctl stop ecs', 'systemctl try-restart ecs', 'systemctl start nginx ecs-logs'),
  host('systemctl restart docker ecs --no-block', 'systemctl start ecs &', 'echo systemctl start ecs'),
  host('(until curl localhost:51678; do sleep 1; done; date) &'),
  host('await() { until curl localhost:51678; do sleep 1; done; }', 'await &'),
  host('cat > /opt/up.sh <<END', 'systemctl start ecs', 'END', 'nohup /opt/up.sh &'),
  host("sed -i '/After=cloud-final.service/d' /usr/lib/systemd/system/ecs.service", 'systemctl restart ecs'),
  host('if command -v systemctl; then systemctl start --no-block ecs; else start ecs; fi', 'docker stop ecs'),
  host('set -u', 'echo ${https_proxy}', 'echo "-----BEGIN PRIVATE KEY-----', '$KEY" > /root/key'),
  host('start() { date; }', 'start app'),
  host('curl -o /tmp/agent.rpm https://example.com/agent.rpm', 'rpm -i /tmp/agent.rpm', 'date > /var/tmp/x'),
  host('mount /dev/xvdf /data/', 'echo "UUID=$(blkid /dev/xvdf) /data xfs defaults 0 0" | tee -a /etc/fstab'),
  host('mount -a -t efs,nfs4 defaults', 'mount /srv', 'mount -o remount,ro /dev/xvdf /data', 'mount -t tmpfs none /x'),
  cloud('mounts: [["fs-12345678:/", /srv, efs]]', 'runcmd: ["mount -t efs fs-12345678:/ /srv"]'),
  cloud('runcmd:', 'users: [{ name: ops, lock_passwd: true, sudo: "ALL=(ALL) NOPASSWD:ALL" }]', 'packages: nginx'),
  host('TOKEN=$(cat /run/token)', 'DB_PASSWORD="$TOKEN"', 'PASSWORD_FILE=/run/pw', 'DB_SECRET=prod/db/password'),
  host(
    'aws secretsmanager get-secret-value --secret-id arn:aws:secretsmanager:us-east-1:111122223333:secret:db-Ab12Cd',
  ),
];

describe.each([mistakes, doubts, slips].flatMap((kinds) => Object.entries(kinds)))('%s', (expected, samples) => {
  test.each(samples)('in %j', (sample) => expect(lint(sample)).toEqual([expected]));
});

test.each(harmless)('finds nothing in %j', (sample) => expect(lint(sample)).toEqual([]));

describe('against the current user data', () => {
  const signalling = Buffer.from(host('trap "/opt/aws/bin/cfn-signal -e $? --stack shop" EXIT'));

  test('a lost cluster line is an error, also for a fleet that names no cluster', () => {
    const current = gzipSync(host());
    expect(lint(bare(), { current })).toEqual(['error cluster-missing 1']);
    expect(lint(bare(), { current, cluster: undefined })).toEqual(['error cluster-missing 1']);
    expect(lint(bare(), { current: Buffer.from(bare()) })).toEqual(['warning cluster-missing 1']);
  });

  test('a cluster line is lost with the list that a later part replaces, but may have moved to a fetched script', () => {
    const current = Buffer.from(host());
    expect(lint(configs(JOINS, 'runcmd: [date]'), { current })).toContain('error cluster-missing 1');
    expect(lint(bare('curl example.com/boot | bash'), { current })).toEqual(['warning cluster-missing 1']);
  });

  test.each([
    ['secret', 'export DB_PASSWORD=c0rrecth0rse', 'export API_TOKEN=tr0ub4dor-and-3'],
    ['mount-not-persistent', 'mount /dev/xvdf /data', 'mount /dev/xvdf /logs'],
  ])('%s is an error only where the change brings it', (rule, line, other) => {
    const after = (present: string) => lint(host(line), { current: Buffer.from(host('date', present)) });
    expect([after(other), after(line), lint(host(line))]).toEqual([
      [`error ${rule} 3`],
      [`warning ${rule} 3`],
      [`warning ${rule} 3`],
    ]);
  });

  const errorsAdded = (line: string, present = 'date') =>
    lint(host(line), { current: Buffer.from(host(present)) }).filter((finding) => finding.startsWith('error'));

  test.each([
    'DB_SECRET=prod-db-credentials',
    'DB_PASSWORD=prod-db-2; aws secretsmanager get-secret-value --secret-id "$DB_PASSWORD"',
    'API_TOKEN=ci.token.2; aws ssm get-parameter --name "${API_TOKEN}"',
    'SECRETS_ENV=production',
    'SECRET_STORE=secretsmanager',
    'TOKEN_ISSUER=example.com',
    'MAX_TOKENS=128000',
    'echo "password_encryption = scram-sha-256" >> /etc/pg.conf',
    'sed -i "s/^password=.*/password=$PW/" /etc/a.conf',
    'echo api_key=PLACEHOLDER > /etc/a.conf',
    'echo "Fetching secret: prod-db-2"',
    '# Bearer tokens are fetched later',
    'cat > /a.py <<END\ntoken = response.text\npassword = args.password\nconnect(password=db_password)\nEND',
    `jq '.password = env.DB_PASSWORD' /etc/a.json`,
    'DB_SECRET=prod-db-v2',
    `DB_SECRET='rds!db-8f3a9c1d-7e5b-4c2a-9d1e-0a1b2c3d4e5f'`,
    'echo "imagePullSecret: regcred1" > /etc/a.yaml',
    'docker build --secret id=npm,src=/x .',
    'echo api_key=__api_key__ > /etc/a.conf',
    'echo "api_key: <your-api-key>" > /etc/a.yaml',
    'docker login -u ci -p REPLACE_ME_1 example.com',
    'git clone https://deploy:__password__@example.com/app.git',
    `mysql -e "CREATE USER app IDENTIFIED BY '$DB_PW'"`,
    'mount -t hugetlbfs nodev /mnt/huge',
    'mount -t tracefs nodev /sys/kernel/tracing',
    'mount -t efs fs-1:/ /mnt/seed; umount /mnt/seed/',
    'mount /dev/xvdf /mnt/seed; umount /dev/xvdf',
    'mount /dev/xvdf /data; echo -e "/dev/xvdf\\t/data\\txfs\\tdefaults 0 0" >> /etc/fstab',
    'mount /dev/xvdf /data; printf "%s\\t%s\\txfs\\tdefaults 0 0\\n" /dev/xvdf /data >> /etc/fstab',
    'mount /dev/xvdf /data; printf "%b\\n" "/dev/xvdf\\t/data\\txfs\\tdefaults 0 0" >> /etc/fstab',
    `mount /dev/xvdf /data; sed -i '$a /dev/xvdf\\t/data\\txfs\\tdefaults 0 0' /etc/fstab`,
  ])('adding %j is no error', (line) => expect(errorsAdded(line)).toEqual([]));

  const [KEY, OTHER_KEY] = ['Q2', 'R3'].map((pair) => `AKIA${pair.repeat(8)}`);
  test.each([
    `DB_PASSWORD='pa$sword1'`,
    'JWT_SECRET=8f3a9c1d7e5b',
    'DB_PASS=Summer2024!',
    `AWS_SECRET_ACCESS_KEY=${'wJalr/XUtn'.repeat(4)}`,
    `TOKEN_HEADER="token ghp_${'a1'.repeat(18)}"`,
    `echo ${KEY}`,
    'git clone https://deploy:s3cr3tvalue@example.com/app.git',
    'docker login -u ci -p s3cr3tvalue example.com',
  ])('adding %j is an error', (line) => expect(errorsAdded(line)).toEqual(['error secret 3']));

  test('a password that could be the name of a secret is a warning', () => {
    expect(lint(host('DB_PASS=correct-horse'), { current: Buffer.from(host()) })).toEqual(['warning secret 3']);
  });

  test('a second key of the same format is new, and one that replaces the first is not', () => {
    expect(errorsAdded(`ID=${OTHER_KEY}\nID=${KEY}`, `ID=${KEY}`)).toEqual(['error secret 3']);
    expect(errorsAdded(`BACKUP_ID=${OTHER_KEY}`, `ID=${KEY}`)).toEqual(['error secret 3']);
    expect([errorsAdded(`ID=${OTHER_KEY}`, `ID=${KEY}`), errorsAdded(`ID=${KEY}`, 'ID=MASKED')]).toEqual([[], []]);
  });

  test('a new value of a secret that is there already is only a warning', () => {
    const current = Buffer.from(host('export DB_PASSWORD=MASKED'));
    expect(lint(host('export DB_PASSWORD=c0rrecth0rse'), { current })).toEqual(['warning secret 3']);
  });

  test('a signal counts only where it runs', () => {
    expect(lint(host('# cfn-signal', 'echo no cfn-signal'), { current: signalling })).toEqual([
      'warning cfn-signal-missing 1',
    ]);
    expect(lint(host('aws cloudformation signal-resource || true'), { current: signalling })).toEqual([]);
    expect(lint(host(), { current: Buffer.from(host('# cfn-signal')) })).toEqual([]);
  });
});

test.each(['# set by Terraform\n', '{"role": "web"}', 'ROLE=web\n'])('%j may be for a program in the AMI', (text) => {
  expect(lint(text, { cluster: undefined })).toEqual(['warning no-header 1']);
});

test('an ignored rule is silent, and the others are not', () => {
  expect(lint(bare('stop ecs'), { ignore: ['cluster-missing'] })).toEqual(['warning upstart-command 2']);
});

test('names UTF-16 as the cause, and never quotes a secret', () => {
  expect(lintUserData(Buffer.from(`\uFEFF${host()}`, 'utf16le'))[0]?.message).toContain('UTF-16');
  expect(JSON.stringify(lintUserData(Buffer.from(host('API_KEY=s3cr3tvalue'))))).not.toContain('s3cr3t');
});

test('code that nests or calls itself without end is given up', () => {
  expect(lint(host('$('.repeat(2000)))).toEqual(['warning shell-syntax 1']);
  const nested = (depth: number, code: string) =>
    lint(host(`echo ${'$(echo '.repeat(depth)}${code}${')'.repeat(depth)}`));
  expect(nested(90, 'a')).toEqual([]);
  expect(nested(90, 'a'.repeat(100_000))).toEqual(['warning shell-syntax 1']);
  expect(lint(host(`a='${'eval $a; '.repeat(50)}'`, 'eval $a', 'f() { f; f; }; f'))).toEqual([]);
});

test('any mixture of the samples gives placed findings and no exception', () => {
  const texts = [...[mistakes, doubts, slips].flatMap((kinds) => Object.values(kinds).flat()), ...harmless].filter(
    (sample) => typeof sample === 'string',
  );
  const piece = fc.tuple(fc.constantFrom(...texts), fc.nat(150)).map(([text, cut]) => text.slice(cut));
  const mixture = fc.tuple(fc.constantFrom(...texts), fc.array(piece, { maxLength: 3 }));
  const property = fc.property(mixture, ([head, rest]) => {
    const text = head + rest.join('');
    for (const { rule, line } of lintUserData(Buffer.from(text), { cluster: 'shop' })) {
      expect(LINT_RULES).toContain(rule);
      expect(line).toBeGreaterThanOrEqual(1);
      expect(line).toBeLessThanOrEqual(text.split('\n').length + 1);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
