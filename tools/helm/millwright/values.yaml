# By name. Each value overrides `defaults` for that world; `{}` overrides nothing.
worlds: {}

defaults:
  # Built from tools/container/Containerfile.
  image: millwright:0.1.0
  # A function to run when the world is new, such as demo:build.
  setup: ""
  # Further options of `millwright serve`.
  args: []
  # A volume source that holds packs, such as {persistentVolumeClaim: {claimName: packs}}. A change to it is reloaded
  # live. If it is empty, the world has the packs of the image.
  packs: {}
  # A Secret with any of MILLWRIGHT_API_TOKEN, MILLWRIGHT_API_TOKENS and MILLWRIGHT_RCON_PASSWORD.
  secretName: ""
  rcon: false
  storage:
    size: 10Gi
    # It must be a block device or a local disk, because SQLite's write-ahead log does not work on NFS.
    className: ""
  resources:
    requests: { cpu: "1", memory: 1Gi }
    limits: { memory: 2Gi }
  # The time that a stopping world has for its last save.
  terminationGracePeriodSeconds: 120
  # Needs the Prometheus operator. The pods also have `prometheus.io` annotations.
  podMonitor: false
  litestream:
    # Where to replicate to, such as s3://bucket/worlds. Each world uses the directory of its name. Empty for none.
    url: ""
    image: litestream/litestream:0.5.10
    # A Secret with the store's credentials, such as LITESTREAM_ACCESS_KEY_ID and LITESTREAM_SECRET_ACCESS_KEY.
    secretName: ""
