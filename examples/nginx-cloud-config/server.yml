#cloud-config
packages:
  - nginx

write_files:
  - path: /var/lib/site/index.html
    content: |
      <h1>${fleet} in ${region}</h1>
      <p>Behind ${security_group}</p>
  - path: /etc/nginx/conf.d/site.conf
    content: |
      server {
        listen 8080;
        root /var/lib/site;
      }

runcmd:
  - [systemctl, enable, --now, --no-block, nginx]
