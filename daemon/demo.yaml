# The studies that `critbatch serve` runs without --config, on the built-in data.
studies:
  # Three methods, as the target tightens. RSGD's cost grows as 1/gap, and the
  # others' stops near one pass over the data. The last gap takes minutes.
  - study: demo
    gap: [0.1, 0.003, 0.001, 0.0001]
    optimizer: [rsgd, svrg]
  - { study: demo-gap0.01-svrg, optimizer: svrg }
  - study: demo-shuffle
    gap: [0.1, 0.01, 0.003, 0.001, 0.0001]
    sampling: shuffle

  # The default search, which is RSGD at gap 0.01. It comes last, so that a
  # command that names no study finds it, and the list starts with it.
  - study: demo
