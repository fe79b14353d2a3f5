problem:
  title: Shrink a map, keeping its borders
  extension: .cpp
  goal: maximise
  time_limit: 2
iterations: 100
prompt:
  edits: [diff]
