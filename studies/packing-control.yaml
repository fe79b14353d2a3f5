# Whether the default beats no evolution, on more circles than 26, where chance alone comes close to the best known sum.
task: packing
seeds: 5
settings:
  starts: [] # the first start, `optimiser`, which does not learn
  iterations: 80
  task.n: 32
arms:
  default: {}
  control: # no evolution: the start and two random steps on average, about as many as evolution keeps
    search: {name: independent, bandit: false, operators: [add], steps: 2}
  only adding: # the control's steps, but from the best program
    search: {bandit: false, operators: [add], steps: 2}
