# Whether the default beats no evolution, on other seeds than those of the ablations, which chose that default.
task: othello
seeds: 5
first_seed: 5
settings:
  iterations: 200
  task.final_games: 0
  task.stages: [random, greedy, heuristic, "master:1", "master:2", "master:4", "master:6", "master:8"] # on any machine
arms:
  default: {}
  control: # no evolution: random constants and about a dozen random terms, as many as evolution keeps
    search: {name: independent, bandit: false, operators: [add, constant], steps: 45}
  with crossover: {search.operators: [add, constant, weight, vary, recombine, cross, drop]}
