# What each part of the search adds, at an equal number of candidates: about as many as the default run makes.
task: othello
seeds: 5
settings:
  iterations: 60
  task.final_games: 0
  task.stages: [random, greedy, heuristic, "master:1", "master:2", "master:4", "master:6", "master:8"] # on any machine
arms:
  topk: {}
  best_of_n: {search.name: best_of_n}
  beam: {search.name: beam}
  islands: {search.name: islands}
  map_elites: {search.name: map_elites}
  no bandit: {search.bandit: false}
  control: {search.name: independent} # each child is a mutant of the start, and learns from an empty state
