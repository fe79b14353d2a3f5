# What more workers, more requests in flight and faster tokens buy in the same time.
# The tokens come from a throttled stand-in, not from a real model.
task: packing
seeds: 5
settings:
  minutes: 0.75
  workers: 2
  task.n: 400
arms:
  1 worker: {workers: 1}
  2 workers: {}
  200 tokens/s, 2 in flight: {model.names: "stand-in:200", model.concurrency: 2}
  200 tokens/s, 8 in flight: {model.names: "stand-in:200", model.concurrency: 8}
  800 tokens/s, 2 in flight: {model.names: "stand-in:800", model.concurrency: 2}
