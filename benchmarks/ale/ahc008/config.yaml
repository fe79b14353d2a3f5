problem:
  title: Fence off wandering pets
  extension: .cpp
  goal: maximise
  time_limit: 3
iterations: 100
prompt:
  edits: [diff]
