# Uses every setting that adds a resource or a permission to the stack.
permissionsBoundary: arn:aws:iam::111122223333:policy/boundary
notify: { topic: "arn:aws:sns:us-east-1:111122223333:pager" }
slack: { secret: fleet-refresh/slack, channel: C0123, operators: [U0123] }
webhook: { secret: fleet-refresh/webhook }
fleets:
  shop:
    group: shop-hosts
    image: { parameter: /images/shop, maxAge: 30d }
    cluster: shop
    instanceRole: shop-host
    discover:
      db_host: { parameter: /shop/db/host }
    rollout: { alarms: [shop-5xx] }
    steps:
      - { name: mounted, run: mountpoint -q /mnt/data }
      - { name: smoke, task: shop-smoke, roles: [shop-task] }
      - { name: leave, when: terminate, invoke: "arn:aws:lambda:us-east-1:111122223333:function:leave" }
    publish: /fleets/shop/ami
  batch:
    group: { tags: { team: data, tier: batch } }
    image: { pipeline: Batch_Hosts }
    instanceRole: arn:aws:iam::111122223333:role/hosts/batch
  edge:
    group: edge-hosts
    image: { parameter: /aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id }
