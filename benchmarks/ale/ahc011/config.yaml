problem:
  title: Slide tiles into a tree
  extension: .cpp
  goal: maximise
  time_limit: 3
iterations: 100
prompt:
  edits: [diff]
