# The studies that `critbatch serve` runs without --config, on the built-in data.
studies:
  # Three optimisers, as the target tightens. The last gaps take minutes.
  - study: demo
    gap: [0.1, 0.003, 0.001, 0.0003]
    optimizer: [rsgd, adam, svrg]
  - study: demo-gap0.01
    optimizer: [adam, svrg]

  # The default search, which is rsgd at gap 0.01. It comes last, so that a
  # command that names no study finds it, and the list starts with it.
  - study: demo
