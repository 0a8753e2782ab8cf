import importlib
import pkgutil
from collections import Counter

from paseo_ops import views
from paseo_ops.ui.handlers import HANDLERS
from paseo_ops.views.controls.control import Control


def test_every_control_has_a_name_of_its_own_and_exactly_one_handler():
    modules = [importlib.import_module(each.name) for each in pkgutil.walk_packages(views.__path__, "paseo_ops.views.")]
    declared = {each for module in modules for each in vars(module).values() if isinstance(each, Control)}
    assert Counter(handler.control for handler in HANDLERS) == Counter(declared)
    assert len({control.name for control in declared}) == len(declared)


def test_every_control_for_marked_rows_has_a_handler_for_them():
    assert [handler.control.name for handler in HANDLERS if handler.control.bulk and not handler.handle_marked] == []
