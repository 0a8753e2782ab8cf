"""The demo's work to review: two stacked todos that pass, and four that are not ready to merge."""

import sys
from collections.abc import Mapping
from datetime import timedelta

from paseo_ops import clock
from paseo_ops.daemon.wire import Json
from paseo_ops.demo.repository import DEFAULT_BRANCH, DemoRepository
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
import unittest
from datetime import date

from shop.coupons import Coupon


class CouponTest(unittest.TestCase):
    def test_an_expired_coupon_takes_nothing_off(self):
        coupon = Coupon("SPRING", 10, expires=date(2026, 3, 31))
        self.assertEqual(coupon.discount(80, today=date(2026, 3, 31)), 8)
        self.assertEqual(coupon.discount(80, today=date(2026, 4, 1)), 0)
"""
CART_TEST = """\
import unittest

from shop.cart import total


class CartTest(unittest.TestCase):
    def test_an_empty_cart_costs_nothing(self):
        self.assertEqual(total([]), 0)
"""
SHIPPING = """\
def total(items):
    amount = subtotal(items)
    return amount if amount >= 50 else amount + 5
"""
CHECK = f"{'python' if sys.platform == 'win32' else 'python3'} -B -m unittest"
"""The storefront's check command. The other projects have none."""
RECEIPT = "<table>\n  <tr><th>Subtotal</th><td>{{ subtotal }}</td></tr>\n%s</table>\n"
COUPON_ROW = "  <tr><th>Coupon {{ coupon.code }}</th><td>-{{ discount }}</td></tr>\n"
TAX = "RATE = 0.2\n\n\ndef tax(lines):\n    return %s\n"
FILES = {
    "storefront": {"shop/cart.py": CART, "templates/receipt.html": RECEIPT % "", "test_cart.py": CART_TEST},
    "billing-api": {"billing/tax.py": TAX % "round(sum(lines) * RATE, 2)"},
}


def deliver(world: World, workspaces: Mapping[str, Json]) -> list[Todo]:
    """Makes each project a git repository. It runs on the simulator's event loop."""
    projects = {
        name: DemoRepository.create(each["workspaceDirectory"], {"README.md": f"# {name}\n", **FILES.get(name, {})})
        for name, each in workspaces.items()
    }
    shop, billing = projects["storefront"], projects["billing-api"]

    cart = CART.partition("def total")[0]

    said = "Coupons take a percentage off the total, until the day that they expire."
    coupons, work = _delivered(world, shop, "Add percentage coupons", said, 1.84)
    work.commit("Take a coupon off the total", {"shop/coupons.py": COUPONS, "shop/cart.py": cart + DISCOUNTED})
    work.commit("Test that coupons expire", {"test_coupons.py": COUPON_TEST})

    said = "The receipt has a row for the coupon."
    receipt, work = _delivered(world, shop, "Show the discount on the receipt", said, 0.62, coupons)
    work.commit("Show the coupon on the receipt", {"templates/receipt.html": RECEIPT % COUPON_ROW, "coupon.png": "\0"})

    shipping, work = _delivered(world, shop, "Charge shipping under $50", "Small orders now pay $5 for shipping.", 0.48)
    work.commit("Charge shipping on small orders", {"shop/cart.py": cart + SHIPPING})

    tax, work = _delivered(world, billing, "Round tax on each line", "Each line's tax is rounded before the sum.", 0.97)
    work.commit("Round each line's tax", {"billing/tax.py": TAX % "sum(round(line * RATE, 2) for line in lines)"})
    billing.commit("Never charge negative tax", {"billing/tax.py": TAX % "max(0, round(sum(lines) * RATE, 2))"})

    notes, work = _delivered(world, billing, "Describe credit notes", "I wrote a page on credit notes.", 0.21)
    work.write({"docs/credit-notes.md": "A credit note rounds as its invoice did.\n"})

    empty, _ = _delivered(world, billing, "Drop the unused VAT table", "That table was already dropped in March.", 0.09)
    return [coupons, receipt, shipping, tax, notes, empty]


def _delivered(
    world: World, project: DemoRepository, title: str, said: str, cost: float, after: Todo | None = None
) -> tuple[Todo, DemoRepository]:
    branch = f"todo/{'-'.join(title.lower().split()[:3])}"
    start = after.run.branch.name if after and after.run and after.run.branch else DEFAULT_BRANCH
    workspace = add_worktree(world, project, title, branch, start)
    agent = world.add_agent(workspace, title, None, 2, CLAUDE)
    agent.message(f"{title}.", title, f"@cost {cost}\n@say {said}\n\n{DONE_LINE}")
    directory, root = workspace["workspaceDirectory"], workspace["projectRootPath"]
    # The server reads its branch from git, and runs the check.
    run = Run(
        agent_id=agent.id,
        workspace_id=workspace["id"],
        launch=RunLaunch(runtime="claude/opus", directory=directory, project=root),
        branch=Branch(name=branch, started_from=start, stacked_on=after.id if after else None),
        started_at=clock.now() - timedelta(minutes=40),
        status=RunStatus.DELIVERED,
    )
    todo = Todo(title=title, project=root, runs=(run,), completed_at=clock.now(), after=(after.id,) if after else ())
    return todo, DemoRepository(directory)
