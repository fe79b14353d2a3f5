problem:
  title: Send graphs over a noisy channel
  extension: .cpp
  goal: maximise
  time_limit: 5
iterations: 100
prompt:
  edits: [diff]
