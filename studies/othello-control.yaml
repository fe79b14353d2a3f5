# Three arms of the ablations on ten seeds, since five are too few to tell them apart.
task: othello
seeds: 10
settings:
  iterations: 200
  task.challenge: false # the cascade, from the start `bitboard`
  task.openings: random
  task.final_games: 0
  task.stages: [random, greedy, heuristic, "master:1", "master:2", "master:4", "master:6", "master:8"] # on any machine
arms:
  topk: {}
  no crossover: {search.operators: [add, constant, weight, vary, drop]}
  control: # no evolution: random constants and about a dozen random terms, as many as evolution keeps
    search: {name: independent, bandit: false, operators: [add, constant], steps: 45}
