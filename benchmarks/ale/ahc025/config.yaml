problem:
  title: Share out items by weighing
  extension: .cpp
  goal: minimise
  time_limit: 2
iterations: 100
prompt:
  edits: [diff]
