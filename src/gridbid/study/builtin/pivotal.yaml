description: Two flat bidders, both needed to serve the load
# Under a uniform price one firm bids 100 and the other 60 or less.
# With `pricing: pay_as_bid` both mix over [60, 100], and buyers pay 73.33 on average.
market:
  bidding: {form: price, range: [0, 100]}
  generators:
    - {name: G1, capacity: 100, cost_linear: 20}
    - {name: G2, capacity: 100, cost_linear: 20}
  demand:
    - {load: 150}
