description: Three flat bidders, none of them pivotal
# The cheapest firm serves the whole load at just under the second firm's cost, 30.
market:
  bidding: {form: price, range: [0, 100]}
  generators:
    - {name: G1, capacity: 100, cost_linear: 20}
    - {name: G2, capacity: 100, cost_linear: 30}
    - {name: G3, capacity: 100, cost_linear: 40}
  demand:
    - {load: 80}
