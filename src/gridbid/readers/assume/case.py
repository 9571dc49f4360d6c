"""One study case of config.yaml: its market, its hours and its tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from gridbid.errors import InputError, suggest
from gridbid.readers.tables.table import Table, read_table
from gridbid.readers.time.series import read_series

TABLES = {
    "powerplant_units",
    "storage_units",
    "demand_units",
    "demand_df",
    "availability_df",
    "fuel_prices_df",
    "buses",
    "lines",
}
# These bear only on ASSUME's own bidders, logs and databases, or on units that are refused in any case.
HARMLESS_TABLES = {"forecasts_df", "exchanges_df", "temperature", "cross_border_flows"}
CASE_KEYS = {
    "start_date",
    "end_date",
    "time_step",
    "markets_config",
    "learning_config",
    "learning_mode",
    "save_frequency_hours",
    "seed",
    "bidding_strategy_params",
}
MARKET_KEYS = {
    "operator", "product_type", "products", "opening_frequency", "opening_duration", "start_date", "end_date",
    "volume_unit", "price_unit", "maximum_bid_volume", "maximum_bid_price", "minimum_bid_price", "market_mechanism",
    "additional_fields", "param_dict", "supports_get_unmatched",
}  # fmt: skip
MECHANISMS = {"pay_as_clear": "uniform", "pay_as_bid": "pay_as_bid", "nodal_clearing": "uniform"}
HARMLESS_PARAMETERS = {"solver", "solver_name", "log_flows"}


@dataclass(frozen=True)
class Case:
    folder: Path
    name: str
    config: Mapping[str, Any]

    @classmethod
    def chosen(cls, folder: Path, cases: Any, name: str) -> "Case":
        if not isinstance(cases, Mapping) or not cases or not all(isinstance(case, Mapping) for case in cases.values()):
            raise InputError(f"{folder / 'config.yaml'} is not ASSUME's: each top-level key should be a study case.")
        named = {str(key): config for key, config in cases.items()}
        if name and name not in named:
            raise InputError(f"{folder / 'config.yaml'} has no study case '{name}'. {suggest(name, named)}")
        case = cls(folder, name or next(iter(named)), named[name or next(iter(named))])
        case.check()
        return case

    def error(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.folder / 'config.yaml'}, {self.name}.{key}: {problem}")

    def unmodelled(self, key: str, what: str, fix: str = "Remove it") -> InputError:
        return self.error(key, f"gridbid does not model {what}. {fix}, or pick another case as FOLDER:CASE.")

    def check(self) -> None:
        markets = self.config.get("markets_config")
        if not isinstance(markets, Mapping) or not markets or not isinstance(next(iter(markets.values())), Mapping):
            raise self.error("markets_config", "is missing or empty. Add a market.")
        if len(markets) > 1:
            raise self.unmodelled("markets_config", f"several markets ({', '.join(map(str, markets))})", "Keep one")
        place, market = f"markets_config.{self.market_id}", self.market
        if not isinstance(mechanism := market.get("market_mechanism"), str) or mechanism not in MECHANISMS:
            raise self.unmodelled(f"{place}.market_mechanism", f"'{mechanism}'", f"Use {', '.join(MECHANISMS)}")
        if market.get("product_type", "energy") != "energy":
            raise self.unmodelled(f"{place}.product_type", f"'{market['product_type']}'", "Use energy")
        for key in (key for key in market if key not in MARKET_KEYS and market[key] is not None):
            raise self.unmodelled(f"{place}.{key}", "this setting")
        for key, value in self.section(market, "param_dict").items():
            usual = (key, value) in (("pricing_mechanism", "pay_as_clear"), ("grid_data", None))
            if key not in HARMLESS_PARAMETERS and not usual and not (key == "network_path" and self.is_nodal):
                raise self.unmodelled(f"{place}.param_dict.{key}", "this setting")
        patterns = "*_units.csv", "unit_operators.csv", *("links.csv", "transformers.csv") * self.is_nodal
        others = {path.stem for pattern in patterns for path in self.folder.glob(pattern)}
        others -= {Path(file).stem for file in self.config.values() if isinstance(file, str)} - self.config.keys()
        for key in sorted(map(str, (others | self.config.keys()) - TABLES - HARMLESS_TABLES - CASE_KEYS)):
            if self.config.get(key, key) is not None:
                raise self.unmodelled(key, key.replace("_", " "), f"Set `{key}: null`")

    def section(self, parent: Mapping[str, Any], key: str) -> Mapping[str, Any]:
        if not isinstance(found := parent.get(key) or {}, Mapping):
            raise self.error(key, "needs keys and values.")
        return found

    @property
    def market_id(self) -> str:
        return str(next(iter(self.config["markets_config"])))

    @property
    def market(self) -> Mapping[str, Any]:
        return next(iter(self.config["markets_config"].values()))

    @property
    def is_nodal(self) -> bool:
        return bool(self.market["market_mechanism"] == "nodal_clearing")

    @cached_property
    def delivery(self) -> pd.DatetimeIndex:
        """The starts of the periods that are traded. An auction is held only if all its products end in time."""
        place, products = f"markets_config.{self.market_id}.products", self.market.get("products")
        if not isinstance(products, list) or len(products) != 1 or not isinstance(product := products[0], Mapping):
            raise self.unmodelled(place, "any but one kind of product", "Give one")
        try:
            step, duration, lead, every = (
                pd.Timedelta(str(value).replace("d", "D"))
                for value in (
                    self.config["time_step"],
                    product["duration"],
                    product.get("first_delivery", "0h"),
                    self.market["opening_frequency"],
                )
            )
            start = max(
                pd.Timestamp(given.get("start_date") or self.config["start_date"])
                for given in (self.config, self.market)
            )
            end = min(
                pd.Timestamp(given.get("end_date") or self.config["end_date"]) for given in (self.config, self.market)
            )
            count, auctions = int(product["count"]), (end - start - lead) // every
        except KeyError as error:
            raise self.error(error.args[0], "is missing. Add it.") from None
        except (ValueError, TypeError, ZeroDivisionError, OverflowError) as error:
            raise self.error(
                "start_date", f"a date or duration cannot be read ({error}). Write 2019-03-01 00:00 and 1h."
            ) from None
        if duration != step or count * duration != every or product.get("only_hours") or step <= pd.Timedelta(0):
            raise self.unmodelled(
                place,
                "products that overlap, leave gaps or differ from time_step",
                "Make duration equal time_step, and count fill opening_frequency",
            )
        if not 0 < auctions * count <= 2_000_000:
            raise self.error("end_date", f"leaves {max(auctions * count, 0):,} periods. Change it.")
        return pd.date_range(start + lead, periods=auctions * count, freq=step)

    def table(self, stem: str) -> Table | None:
        """None if the case has none, or has switched it off."""
        name = self.config.get(stem, f"{stem}.csv")
        if name is None or (stem not in self.config and not (self.folder / name).exists()):
            return None
        path = self.folder / str(name)
        only_a_header = (
            path.is_file() and path.stat().st_size < 10_000 and len(path.read_bytes().strip().splitlines()) < 2
        )
        return None if only_a_header else read_table(path, footers=stem.endswith(("units", "buses", "lines")))

    def series(self, table: Table, column: str) -> pd.Series:
        """Over the delivery periods: finer data are averaged, and coarser ones held."""
        wanted, minutes = self.delivery, pd.Timedelta(self.delivery.freq) / pd.Timedelta("1min")
        if len(table.cells) == 1:
            raise InputError(f"{table.name}: has one row. Give it a row for each time.")
        series = read_series(table, column=[column], time_column=table.columns[0], stamp="start", power=False)
        if not isinstance(index := series.values.index, pd.DatetimeIndex):
            raise InputError(f"{table.name}: its first column should hold dates and times.")
        step = pd.Timedelta(minutes=series.step_minutes)
        wanted = (
            wanted
            if wanted.tz or index.tz is None
            else wanted.tz_localize(index.tz, ambiguous="NaT", nonexistent="NaT")
        )
        if (wanted.tz and index.tz is None) or wanted.hasnans:
            raise InputError(f"{table.name}: its times and start_date must both have a UTC offset, or neither.")
        part = series.between(
            (wanted[0] - step + min(step, wanted.freq)).isoformat(), (wanted[-1] + wanted.freq).isoformat()
        )
        values = part.resampled(minutes).values.reindex(wanted)
        if values.isna().any():
            raise InputError(
                f"{table.name}, column '{column}': has no value for {values.index[values.isna()][0]}. "
                "Fill it in, or change the case's dates."
            )
        return values.set_axis(self.delivery).rename("value")
