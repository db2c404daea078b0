# Compressed clusters in, as O2's entropy decoder or another tpcd sends them; clusters and track seeds out.

input:
  address: tcp://127.0.0.1:5550
  groups: apart            # o2-dpl-output-proxy may send the trigger words in a message of their own

output:
  address: tcp://127.0.0.1:5551
  products: [clusters, triggers, starts]

# frame.orbits is left out, so each buffer's last time bin gives the frame's length.

decompression:
  bz: -5.00668             # kG; a buffer with tracks that states another field is refused

seeding:
  drift_velocity: 0.515    # cm a time bin; take both from the run's calibration
  t0: 8.28

limits:
  compressed_clusters: 150000000
