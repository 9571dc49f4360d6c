description: A made-up country for a year, with 200 units, 25 strategic owners, renewables and a hedge
market:
  hedge: 0.7              # each firm has sold 70% of its competitive output forward
  generators:
    file: country/fleet.csv
    by_fuel: {renewable: {strategic: false}}
    Wind: {availability: {file: country/hourly.csv, column: wind}}
    Solar: {availability: {file: country/hourly.csv, column: solar}}
    Hydro: {availability: 0.5}
  fuel_prices: {renewable: 0, uranium: 2, lignite: 4, coal: 12, gas: 30, oil: 55}  # per MWh of fuel
  co2_price: 25           # per tonne
  demand:
    - load: {file: country/hourly.csv, column: load}
