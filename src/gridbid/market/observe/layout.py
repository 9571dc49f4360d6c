"""What may change between the market that a policy was trained in and the one that it is moved to."""

from gridbid.games.game import Layout

ADVICE = {
    "agents": "Keep the agents and their owners. Availability 0 takes a unit out, and `train --from` adds one.",
    "outputs": "Keep each firm's units and bid form.",
    "output units": "Keep market.bidding.form.",
}


class MarketLayout(Layout):
    def may_be_gone(self, label: str) -> bool:
        return label.startswith("last_loading.")  # a line that is out carries nothing

    def advice(self, changed: str) -> str:
        return ADVICE[changed]
