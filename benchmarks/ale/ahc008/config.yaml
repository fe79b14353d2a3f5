problem:
  title: Fence off wandering pets
  extension: .cpp
  goal: maximise
  time_limit: 3
  private_cases: 2000
  allows_comments: true
iterations: 100
prompt:
  edits: [diff]
