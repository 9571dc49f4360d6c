description: A first-price auction among three firms with private costs
# In equilibrium a firm with cost c bids c + (60 - c) / 3, and buyers pay 40 on average.
market:
  pricing: pay_as_bid
  periods: 1
  bidding: {form: price, range: [0, 70]}
  generators:
    - {name: G1, capacity: 100, cost_linear: {uniform: [20, 60]}}
    - {name: G2, capacity: 100, cost_linear: {uniform: [20, 60]}}
    - {name: G3, capacity: 100, cost_linear: {uniform: [20, 60]}}
  demand:
    - {load: 100}
