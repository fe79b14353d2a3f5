problem:
  title: Plan a cleaning robot's round
  extension: .cpp
  goal: minimise
  time_limit: 2
  private_cases: 2000
iterations: 100
prompt:
  edits: [diff]
