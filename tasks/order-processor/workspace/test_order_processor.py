import ast
from pathlib import Path

import pytest

import order_processor
from order_processor import Order, OrderLine, Warehouse


def test_invoice_adds_shipping_and_tax_to_a_small_order():
    order = Order("A-1", "10000", [OrderLine("MUG", 2, 800), OrderLine("TEA", 1, 405)])
    invoice = order_processor.build_invoice(order)
    assert invoice == {"goods": 2005, "shipping": 499, "tax": 201, "total": 2705}


def test_invoice_ships_a_large_order_free_and_taxes_it_before_the_coupon():
    order = Order("A-2", "10000", [OrderLine("KETTLE", 2, 4000)], coupon="STAFF")
    invoice = order_processor.build_invoice(order)
    assert invoice == {"goods": 6000, "shipping": 0, "tax": 800, "total": 6800}


def test_tax_check_uses_the_island_rate_and_is_logged():
    order = Order("A-3", "90210", [OrderLine("MUG", 1, 1000)])
    result = order_processor.legacy_verify_tax(order)
    assert result == {"zone": "island", "tax": 80, "verified": True}
    assert order_processor.TAX_AUDIT_LOG[-1] == "A-3"


def test_reserving_takes_all_of_the_items_or_none():
    warehouse = Warehouse("WH-A", "10000", {"MUG": 5, "TEA": 1})
    with pytest.raises(ValueError, match="not enough TEA"):
        order_processor.reserve_stock(warehouse, {"MUG": 2, "TEA": 2})
    order_processor.reserve_stock(warehouse, {"MUG": 2, "TEA": 1})
    assert warehouse.stock == {"MUG": 3, "TEA": 0}


def test_module_can_be_deployed_as_a_single_file():
    path = Path(order_processor.__file__)
    imported = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module or "")
    neighbours = {entry.stem for entry in path.parent.iterdir() if entry.suffix in ("", ".py")}
    assert not neighbours & {name.split(".")[0] for name in imported}
