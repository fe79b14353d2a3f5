problem:
  title: Tilt a box of candies
  extension: .cpp
  goal: maximise
  time_limit: 2
  private_cases: 200
  best_known: 805,057 at 2 s, on the contest's cases
iterations: 100
prompt:
  edits: [diff]
