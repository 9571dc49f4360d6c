description: Five flat-block bidders under a uniform price and a daily load cycle
market:
  pricing: uniform        # or pay_as_bid, vickrey
  ties: pro_rata          # or random
  periods: 24             # per episode, an hour each
  # Each unit offers its whole capacity at (its bid) x (its average cost at full output).
  # Other forms: price, steps, curve_markup, intercept, slope. Without this line, a bid is any price from floor to cap.
  bidding: {form: markup, range: [0.5, 1.5]}
  # Cost per hour at q MW = cost_linear * q + cost_quadratic * q^2.
  # Also: owner, strategic, min_output, availability, bid_range, fixed_bid, contract.
  generators:
    - {name: G1, capacity: 200, cost_linear: 18, cost_quadratic: 0.01}
    - {name: G2, capacity: 150, cost_linear: 20.5, cost_quadratic: 0.01}
    - {name: G3, capacity: 150, cost_linear: 22.5, cost_quadratic: 0.01}
    - {name: G4, capacity: 100, cost_linear: 24, cost_quadratic: 0.02}
    - {name: G5, capacity: 100, cost_linear: 26, cost_quadratic: 0.02}
  # A load may also be a number, a list, {uniform: [400, 600]} or {file: load.csv, column: MW}.
  demand:
    - load: {mean: 480, daily_swing: 170, peak_hour: 16, noise: 15}
learner:
  algorithm: what_if      # or ddpg, td3, roth_erev, q_learning
