description: Two generators and one congested line
# Market figures from Liang, Guo, Ding and Hua, IEEE Transactions on Power Systems 35(6), 2020.
market:
  bidding: {form: intercept}
  generators:
    - {name: G1, bus: 1, capacity: 500, cost_linear: 15, cost_quadratic: 0.005, bid_range: [0, 45]}
    - {name: G2, bus: 3, capacity: 500, cost_linear: 18, cost_quadratic: 0.004, bid_range: [0, 54]}
  demand:
    - {bus: 1, intercept: 40, slope: 0.08}
    - {bus: 2, intercept: 40, slope: 0.06}
  lines:
    - {from: 1, to: 2, reactance: 0.1, limit: 25}
    - {from: 2, to: 3, reactance: 0.1, limit: 1000}
    - {from: 1, to: 3, reactance: 0.1, limit: 1000}
# The published Nash bids.
reference_bids: {G1: 20.29, G2: 22.98}
