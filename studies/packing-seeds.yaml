# Two arms of the ablations on twenty seeds, since five are too few to tell them apart.
task: packing
seeds: 20
settings:
  starts: [] # the first start, `optimiser`, which does not learn
  iterations: 120
arms:
  topk: {}
  control: # no evolution: the start and two random steps on average, about as many as evolution keeps
    search: {name: independent, bandit: false, operators: [add], steps: 2}
