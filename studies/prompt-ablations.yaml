# What each part of the prompt adds. It needs a model, and makes at least 2,100 requests of it:
#   evolve study studies/prompt-ablations.yaml --model NAME [--base-url URL]
task: othello
seeds: 5
settings:
  iterations: 60
  prompt.advice_every: 15
  task.final_games: 0
  task.stages: [random, greedy, heuristic, "master:1", "master:2", "master:4", "master:6", "master:8"] # on any machine
arms:
  full prompt: {}
  only programs: {prompt.variations: programs}
  only differences: {prompt.variations: differences}
  only ideas: {prompt.variations: ideas}
  no reasoning: {prompt.reasoning: false}
  no advice: {prompt.advice_every: 0}
  control: {search.name: independent, search.bandit: false}
