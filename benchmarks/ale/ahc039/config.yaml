problem:
  title: Net mackerel, and no sardines
  extension: .cpp
  goal: maximise
  time_limit: 2
  private_cases: 150
  best_known: 3,780 at 2 s, on the contest's cases
iterations: 100
prompt:
  edits: [diff]
