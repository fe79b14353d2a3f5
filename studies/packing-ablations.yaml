# What each part of the search adds, at an equal number of candidates.
task: packing
seeds: 5
settings:
  starts: [] # the first start, `optimiser`, which does not learn
  iterations: 120
arms:
  topk: {}
  best_of_n: {search.name: best_of_n}
  beam: {search.name: beam}
  islands: {search.name: islands}
  map_elites: {search.name: map_elites}
  no crossover: {search.operators: [add, constant, weight, vary, drop]}
  no bandit: {search.bandit: false}
  control: # no evolution: the start and two random steps on average, about as many as evolution keeps
    search: {name: independent, bandit: false, operators: [add], steps: 2}
