problem:
  title: Shrink a map, keeping its borders
  extension: .cpp
  goal: maximise
  time_limit: 2
  private_cases: 150
iterations: 100
prompt:
  edits: [diff]
