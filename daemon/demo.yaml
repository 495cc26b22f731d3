# The studies that `critbatch serve` runs without --config, on the built-in data.
studies:
  # With the step size fixed, a tighter target needs a larger batch: the critical
  # batch size roughly doubles each time the gap is halved.
  - &fixed-step
    study: demo-gap-0.04
    gap: 0.04
    schedule: constant
    alpha: 0.5
    batch: 4:512
    max_steps: 1000 # Too small a batch never reaches the target at this step size.
  - { <<: *fixed-step, study: demo-gap-0.02, gap: 0.02 }
  - { <<: *fixed-step, study: demo-gap-0.01, gap: 0.01 }
  - { <<: *fixed-step, study: demo-gap-0.005, gap: 0.005 }

  # The default search, over three schedules and their step sizes.
  - study: demo
