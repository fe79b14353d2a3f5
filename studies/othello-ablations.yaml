# What each part of the search adds, at an equal number of candidates.
task: othello
seeds: 5
settings:
  iterations: 200
  task.challenge: false # the cascade, from the start `bitboard`
  task.openings: random
  task.final_games: 0
  task.stages: [random, greedy, heuristic, "master:1", "master:2", "master:4", "master:6", "master:8"] # on any machine
arms:
  topk: {}
  best_of_n: {search.name: best_of_n}
  beam: {search.name: beam}
  islands: {search.name: islands}
  map_elites: {search.name: map_elites}
  no crossover: {search.operators: [add, constant, weight, vary, drop]}
  no bandit: {search.bandit: false}
  no early stopping: {task.early_stopping: false}
  control: # no evolution: random constants and about a dozen random terms, as many as evolution keeps
    search: {name: independent, bandit: false, operators: [add, constant], steps: 45}
