# One of two instances on a processing node; processing-node-gpu0.yaml is the other.
# As /etc/tpcd/gpu1.yaml, it is run by `systemctl start tpcd@gpu1`.

input:
  address: tcp://127.0.0.1:5550   # the same for both: TfBuilder's push socket deals whole frames out
  format: dpl
  crus: [0-359]

output:
  address: tcp://127.0.0.1:5561
  products: [clusters, triggers]

stats:
  address: tcp://127.0.0.1:5562
  http: 127.0.0.1:5563
  window: 30 s                    # frames come seconds apart

engine:
  backend: auto                   # after a failure of the GPU it goes on, on the CPU; `cuda` exits and is restarted
  device: 1

limits:
  bytes_in_flight: 10 GB          # room for two Pb-Pb frames, and one queued in ZeroMQ
