problem:
  title: Share out items by weighing
  extension: .cpp
  goal: minimise
  time_limit: 2
  private_cases: 5000
  allows_comments: true
iterations: 100
prompt:
  edits: [diff]
