problem:
  title: Skate to targets, placing blocks
  extension: .cpp
  goal: maximise
  time_limit: 2
iterations: 100
prompt:
  edits: [diff]
