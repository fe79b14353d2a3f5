problem:
  title: Carry out stacked boxes in order
  extension: .cpp
  goal: maximise
  time_limit: 2
  private_cases: 150
iterations: 100
prompt:
  edits: [diff]
