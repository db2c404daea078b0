# The clusters that O2 of 2024 gives on a CPU. The defaults are those of O2 since 2025, on a GPU.
#     tpcd cluster -c config/o2-2024.yaml run.tf -o 'frame-{tf}.clusters'

clustering:
  edge_rule: two_pads_2024
  fragment: 1000
