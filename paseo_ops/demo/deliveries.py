"""The demo's work to review: two stacked todos, and one that conflicts and has left work uncommitted."""

from collections.abc import Mapping
from datetime import timedelta

from paseo_ops import clock
from paseo_ops.daemon.wire import Json
from paseo_ops.demo.repository import DEFAULT_BRANCH, Repository
from paseo_ops.demo.requests.workspaces import add_worktree
from paseo_ops.demo.scenario import CLAUDE
from paseo_ops.demo.stories import DONE_LINE
from paseo_ops.demo.world import World
from paseo_ops.todos.model import Branch, Run, RunLaunch, RunStatus, Todo

CART = '''\
"""What is in a cart, and what it costs."""

from decimal import Decimal


def subtotal(items):
    return sum((item.price * item.count for item in items), Decimal(0))


def total(items):
    return subtotal(items)
'''
COUPONS = '''\
"""Coupons that take a share off the subtotal."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Coupon:
    code: str
    percent: int
    expires: date

    def discount(self, subtotal, today):
        if today > self.expires:
            return 0
        return round(subtotal * self.percent / 100, 2)
'''
DISCOUNTED = """\
def total(items, coupon=None, today=None):
    amount = subtotal(items)
    return amount - coupon.discount(amount, today) if coupon else amount
"""
COUPON_TEST = """\
def test_an_expired_coupon_takes_nothing_off():
    coupon = Coupon("SPRING", 10, expires=date(2026, 3, 31))
    assert coupon.discount(80, today=date(2026, 3, 31)) == 8
    assert coupon.discount(80, today=date(2026, 4, 1)) == 0
"""
RECEIPT = "<table>\n  <tr><th>Subtotal</th><td>{{ subtotal }}</td></tr>\n%s</table>\n"
COUPON_ROW = "  <tr><th>Coupon {{ coupon.code }}</th><td>-{{ discount }}</td></tr>\n"
TAX = "RATE = 0.2\n\n\ndef tax(lines):\n    return %s\n"
FILES = {
    "storefront": {"shop/cart.py": CART, "templates/receipt.html": RECEIPT % ""},
    "billing-api": {"billing/tax.py": TAX % "round(sum(lines) * RATE, 2)"},
}


def deliver(world: World, workspaces: Mapping[str, Json]) -> list[Todo]:
    """Makes each project a git repository. It runs on the simulator's event loop."""
    projects = {
        name: Repository.create(each["workspaceDirectory"], {"README.md": f"# {name}\n", **FILES.get(name, {})})
        for name, each in workspaces.items()
    }
    shop, billing = projects["storefront"], projects["billing-api"]

    coupons, work = _delivered(world, shop, "Add percentage coupons", "todo/coupons", 1.84)
    cart = CART.partition("def total")[0] + DISCOUNTED
    work.commit("Take a coupon off the total", {"shop/coupons.py": COUPONS, "shop/cart.py": cart})
    work.commit("Test that coupons expire", {"tests/test_coupons.py": COUPON_TEST})

    receipt, work = _delivered(world, shop, "Show the discount on the receipt", "todo/receipt", 0.62, coupons)
    work.commit("Show the coupon on the receipt", {"templates/receipt.html": RECEIPT % COUPON_ROW, "coupon.png": "\0"})

    tax, work = _delivered(world, billing, "Round tax on each line", "todo/round-tax", 0.97)
    work.commit("Round each line's tax", {"billing/tax.py": TAX % "sum(round(line * RATE, 2) for line in lines)"})
    work.write({"NOTES.md": "Ask finance whether credit notes round the same way.\n"})
    billing.commit("Never charge negative tax", {"billing/tax.py": TAX % "max(0, round(sum(lines) * RATE, 2))"})
    return [coupons, receipt, tax]


def _delivered(
    world: World, project: Repository, title: str, branch: str, cost: float, after: Todo | None = None
) -> tuple[Todo, Repository]:
    below = after.run.branch.name if after and after.run and after.run.branch else None
    workspace = add_worktree(world, project, title, branch, below or DEFAULT_BRANCH)
    agent = world.add_agent(workspace, title, None, 2, CLAUDE)
    agent.message(f"{title}.", title, f"@cost {cost}\n@say It is done, with tests.\\n\\n{DONE_LINE}")
    now, directory, root = clock.now(), workspace["workspaceDirectory"], workspace["projectRootPath"]
    run = Run(
        agent_id=agent.id,
        workspace_id=workspace["id"],
        launch=RunLaunch(runtime="claude/opus", directory=directory, project=root),
        branch=Branch(name=branch, started_from=below, stacked_on=after.id if after else None),
        started_at=now - timedelta(minutes=40),
        status=RunStatus.DELIVERED,
        overridden=True,
    )
    todo = Todo(title=title, project=root, runs=(run,), completed_at=now, after=(after.id,) if after else ())
    return todo, Repository(directory)
