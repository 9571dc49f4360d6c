description: Three equal firms with sloped offers against elastic demand
# Each offers (its bid) + 2 * cost_quadratic * q. In equilibrium all bid 26.1538 and the price is 44.6154.
market:
  bidding: {form: intercept, range: [0, 80]}
  generators:
    - {name: G1, capacity: 1000, cost_linear: 20, cost_quadratic: 0.05}
    - {name: G2, capacity: 1000, cost_linear: 20, cost_quadratic: 0.05}
    - {name: G3, capacity: 1000, cost_linear: 20, cost_quadratic: 0.05}
  demand:
    - {intercept: 100, slope: 0.1}
