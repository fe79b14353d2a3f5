# What each part of the search adds, at an equal number of candidates. With 26 circles every arm would reach the best
# known sum. With 400, one learning step is not enough.
task: packing
seeds: 5
settings:
  iterations: 80
  task.n: 400
arms:
  topk: {}
  beam: {search.name: beam}
  islands: {search.name: islands}
  map_elites: {search.name: map_elites}
  control: {search.name: independent} # each child is a mutant of the start, and learns from an empty state
