"""Cost and memory in words."""

from paseo_ops.crew.ledger import Spend
from paseo_ops.words import size


def cost_text(spend: Spend) -> str:
    """Empty when nobody reports: unknown is not zero."""
    share = "" if spend.reporting == spend.agents else f" ({spend.reporting} of {spend.agents} report cost)"
    return f"${spend.dollars:,.2f}{share}" if spend.reporting else ""


def spend_text(spend: Spend) -> str:
    return ", ".join(filter(None, (cost_text(spend), size(spend.memory) if spend.memory else "")))
