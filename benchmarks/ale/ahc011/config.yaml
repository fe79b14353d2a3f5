problem:
  title: Slide tiles into a tree
  extension: .cpp
  goal: maximise
  time_limit: 3
  private_cases: 3000
iterations: 100
prompt:
  edits: [diff]
