problem:
  title: Send graphs over a noisy channel
  extension: .cpp
  goal: maximise
  time_limit: 5
  private_cases: 2000
  allows_comments: true
iterations: 100
prompt:
  edits: [diff]
