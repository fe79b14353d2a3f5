# What more workers, more requests in flight and faster tokens buy in the same time.
# The tokens come from a throttled stand-in, not from a real model.
task: othello
seeds: 5
settings:
  minutes: 4.5
  workers: 2
  task.final_games: 0
  task.stages: [random, greedy, heuristic, "master:1", "master:2", "master:4", "master:6", "master:8"] # on any machine
arms:
  1 worker: {workers: 1}
  2 workers: {}
  100 tokens/s, 2 in flight: {model.names: "stand-in:100", model.concurrency: 2}
  100 tokens/s, 8 in flight: {model.names: "stand-in:100", model.concurrency: 8}
  400 tokens/s, 2 in flight: {model.names: "stand-in:400", model.concurrency: 2}
