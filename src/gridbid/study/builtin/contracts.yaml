description: The supply-function game with contracts for differences
# Each firm has sold 100 MW forward, which lowers the equilibrium price from 44.6154 to 42.3077.
market:
  bidding: {form: intercept, range: [0, 80]}
  generators:
    - {name: G1, capacity: 1000, cost_linear: 20, cost_quadratic: 0.05, contract: {volume: 100, strike: 40}}
    - {name: G2, capacity: 1000, cost_linear: 20, cost_quadratic: 0.05, contract: {volume: 100, strike: 40}}
    - {name: G3, capacity: 1000, cost_linear: 20, cost_quadratic: 0.05, contract: {volume: 100, strike: 40}}
  demand:
    - {intercept: 100, slope: 0.1}
