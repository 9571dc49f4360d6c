description: Six generators and three congested lines on the IEEE 30-bus network
# Market figures from Liang, Guo, Ding and Hua, IEEE Transactions on Power Systems 35(6), 2020.
# The reactances are those of MATPOWER's case30.
market:
  bidding: {form: intercept}
  generators:
    - {name: G1, bus: 1, capacity: 100, min_output: 5, cost_linear: 18, cost_quadratic: 0.125, bid_range: [0, 54]}
    - {name: G2, bus: 2, capacity: 80, min_output: 5, cost_linear: 20, cost_quadratic: 0.1, bid_range: [0, 60]}
    - {name: G3, bus: 13, capacity: 50, min_output: 5, cost_linear: 25, cost_quadratic: 0.1, bid_range: [0, 75]}
    - {name: G4, bus: 22, capacity: 80, min_output: 5, cost_linear: 22, cost_quadratic: 0.1, bid_range: [0, 66]}
    - {name: G5, bus: 23, capacity: 50, min_output: 5, cost_linear: 22, cost_quadratic: 0.1, bid_range: [0, 66]}
    - {name: G6, bus: 27, capacity: 120, min_output: 5, cost_linear: 16, cost_quadratic: 0.125, bid_range: [0, 48]}
  demand:
    - {bus: 2, intercept: 120, slope: 5}
    - {bus: 3, intercept: 130, slope: 5.5}
    - {bus: 4, intercept: 120, slope: 4.5}
    - {bus: 7, intercept: 135, slope: 5}
    - {bus: 8, intercept: 150, slope: 5}
    - {bus: 10, intercept: 95, slope: 3}
    - {bus: 12, intercept: 150, slope: 5.5}
    - {bus: 14, intercept: 125, slope: 4}
    - {bus: 15, intercept: 100, slope: 4.5}
    - {bus: 16, intercept: 150, slope: 5}
    - {bus: 17, intercept: 90, slope: 3.5}
    - {bus: 18, intercept: 95, slope: 3.5}
    - {bus: 19, intercept: 90, slope: 3.5}
    - {bus: 20, intercept: 90, slope: 3.5}
    - {bus: 21, intercept: 160, slope: 6}
    - {bus: 23, intercept: 120, slope: 5}
    - {bus: 24, intercept: 150, slope: 6}
    - {bus: 26, intercept: 100, slope: 4.5}
    - {bus: 29, intercept: 95, slope: 3.5}
    - {bus: 30, intercept: 125, slope: 4.5}
  lines:
    - {from: 1, to: 2, reactance: 0.06}
    - {from: 1, to: 3, reactance: 0.19}
    - {from: 2, to: 4, reactance: 0.17}
    - {from: 3, to: 4, reactance: 0.04}
    - {from: 2, to: 5, reactance: 0.2}
    - {from: 2, to: 6, reactance: 0.18}
    - {from: 4, to: 6, reactance: 0.04}
    - {from: 5, to: 7, reactance: 0.12}
    - {from: 6, to: 7, reactance: 0.08}
    - {from: 6, to: 8, reactance: 0.04, limit: 10}
    - {from: 6, to: 9, reactance: 0.21}
    - {from: 6, to: 10, reactance: 0.56}
    - {from: 9, to: 11, reactance: 0.21}
    - {from: 9, to: 10, reactance: 0.11}
    - {from: 4, to: 12, reactance: 0.26}
    - {from: 12, to: 13, reactance: 0.14}
    - {from: 12, to: 14, reactance: 0.26, limit: 8}
    - {from: 12, to: 15, reactance: 0.13}
    - {from: 12, to: 16, reactance: 0.2}
    - {from: 14, to: 15, reactance: 0.2}
    - {from: 16, to: 17, reactance: 0.19}
    - {from: 15, to: 18, reactance: 0.22}
    - {from: 18, to: 19, reactance: 0.13}
    - {from: 19, to: 20, reactance: 0.07}
    - {from: 10, to: 20, reactance: 0.21}
    - {from: 10, to: 17, reactance: 0.08, limit: 10}
    - {from: 10, to: 21, reactance: 0.07}
    - {from: 10, to: 22, reactance: 0.15}
    - {from: 21, to: 22, reactance: 0.02}
    - {from: 15, to: 23, reactance: 0.2}
    - {from: 22, to: 24, reactance: 0.18}
    - {from: 23, to: 24, reactance: 0.27}
    - {from: 24, to: 25, reactance: 0.33}
    - {from: 25, to: 26, reactance: 0.38}
    - {from: 25, to: 27, reactance: 0.21}
    - {from: 28, to: 27, reactance: 0.4}
    - {from: 27, to: 29, reactance: 0.42}
    - {from: 27, to: 30, reactance: 0.6}
    - {from: 29, to: 30, reactance: 0.45}
    - {from: 8, to: 28, reactance: 0.2}
    - {from: 6, to: 28, reactance: 0.06}
# The published Nash bids. G5 runs at capacity, so any bid in its range does as well as the published 33.609.
reference_bids: {G1: 21.388, G2: 23.807, G3: 34.317, G4: 27.235, G5: [0, 36.594], G6: 24.848}
