# Whether inheriting packings beats learning from nothing, on so many circles that one learning step is not enough.
task: packing
seeds: 5
settings:
  iterations: 80
  task.n: 400
arms:
  default: {}
  control: {search.name: independent} # each child is a mutant of the start, and learns from an empty state
