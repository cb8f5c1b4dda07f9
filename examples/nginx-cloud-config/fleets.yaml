# yaml-language-server: $schema=../../schema/fleets.schema.json
# nginx set up by cloud-config, behind a load balancer. Its page shows a security group that is looked up by name.
fleets:
  site:
    group: site-hosts
    image:
      name: linux-base-*
    instanceRole: site-host
    discover:
      security_group: { securityGroup: { name: site-hosts } }
    userData:
      gzip: true
      parts:
        - template: server.yml
          contentType: text/cloud-config
