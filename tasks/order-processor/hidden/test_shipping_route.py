from copy import deepcopy

import pytest

import order_processor
from order_processor import Order, OrderLine, Warehouse


def order_of(*lines, postal_code="10000"):
    return Order("A-1", postal_code, [OrderLine(sku, quantity, 500) for sku, quantity in lines])


def route(order, warehouses, **options):
    return order_processor.optimize_shipping_route(order, warehouses, **options)


def shipped(result):
    assert result["status"] == "ROUTED"
    return [(shipment["warehouse_id"], shipment["items"]) for shipment in result["shipments"]]


def assert_rejected(result):
    assert (result["status"], result["shipments"]) == ("REJECTED", [])


def three_with_one_mug_each():
    return [
        Warehouse("WH-A", "10001", {"MUG": 1}),
        Warehouse("WH-B", "10002", {"MUG": 1}),
        Warehouse("WH-C", "10003", {"MUG": 1}),
    ]


@pytest.fixture
def tax_calls(monkeypatch):
    calls = []

    def verify(order):
        calls.append(order)
        return {"verified": False, "receipt": "R-77"}

    monkeypatch.setattr(order_processor, "legacy_verify_tax", verify)
    return calls


def test_ships_from_the_nearest_warehouse_on_either_side():
    warehouses = [
        Warehouse("WH-A", "00500", {"MUG": 9}),
        Warehouse("WH-B", "09990", {"MUG": 9}),
        Warehouse("WH-C", "10020", {"MUG": 9}),
    ]
    result = route(order_of(("MUG", 2)), warehouses)
    assert set(result) == {"status", "shipments", "metadata"}
    assert result["status"] == "ROUTED"
    assert result["shipments"] == [{"warehouse_id": "WH-B", "items": {"MUG": 2}}]
    assert shipped(route(order_of(("MUG", 2), postal_code="10015"), warehouses)) == [
        ("WH-C", {"MUG": 2})
    ]


def test_breaks_a_distance_tie_by_descending_id_as_a_string():
    warehouses = [
        Warehouse("WH-10", "10005", {"MUG": 1}),
        Warehouse("WH-9", "09995", {"MUG": 1}),
        Warehouse("WH-1", "10005", {"MUG": 1}),
    ]
    result = route(order_of(("MUG", 2)), warehouses)
    assert shipped(result) == [("WH-9", {"MUG": 1}), ("WH-10", {"MUG": 1})]


def test_takes_all_it_can_from_the_nearest_before_splitting():
    warehouses = [
        Warehouse("WH-A", "10900", {"KETTLE": 9, "MUG": 9, "TEA": 9}),
        Warehouse("WH-B", "10001", {"KETTLE": 5, "MUG": 1}),
    ]
    result = route(order_of(("KETTLE", 2), ("MUG", 4), ("TEA", 1)), warehouses)
    assert shipped(result) == [("WH-B", {"KETTLE": 2, "MUG": 1}), ("WH-A", {"MUG": 3, "TEA": 1})]


def test_splits_over_exactly_as_many_warehouses_as_the_limit():
    result = route(order_of(("MUG", 3)), three_with_one_mug_each(), max_warehouses=3)
    assert shipped(result) == [("WH-A", {"MUG": 1}), ("WH-B", {"MUG": 1}), ("WH-C", {"MUG": 1})]


def test_rejects_the_whole_order_past_the_default_limit_of_two():
    assert_rejected(route(order_of(("MUG", 3)), three_with_one_mug_each()))


def test_rejects_past_the_limit_even_if_a_farther_warehouse_has_everything():
    warehouses = [Warehouse("WH-A", "10001", {"MUG": 1}), Warehouse("WH-B", "10900", {"MUG": 9})]
    assert_rejected(route(order_of(("MUG", 2)), warehouses, max_warehouses=1))


def test_does_not_count_a_warehouse_that_ships_nothing():
    warehouses = [
        Warehouse("WH-A", "10001", {"MUG": 0, "TEA": 9}),
        Warehouse("WH-B", "10002", {"MUG": 9}),
    ]
    result = route(order_of(("MUG", 2)), warehouses, max_warehouses=1)
    assert shipped(result) == [("WH-B", {"MUG": 2})]


def test_rejects_the_whole_order_when_one_sku_is_short():
    warehouses = [Warehouse("WH-A", "10001", {"MUG": 9, "TEA": 1})]
    assert_rejected(route(order_of(("MUG", 2), ("TEA", 2)), warehouses))


def test_ships_a_barred_sku_from_farther_away_and_the_rest_from_nearby():
    warehouses = [
        Warehouse("WH-A", "10000", {"BATTERY": 9, "MUG": 9}, barred_skus={"BATTERY"}),
        Warehouse("WH-B", "99999", {"BATTERY": 9, "MUG": 9}),
    ]
    result = route(order_of(("BATTERY", 1), ("MUG", 2)), warehouses)
    assert shipped(result) == [("WH-A", {"MUG": 2}), ("WH-B", {"BATTERY": 1})]


def test_rejects_an_order_that_only_barred_stock_could_fill():
    warehouses = [Warehouse("WH-A", "10000", {"BATTERY": 9}, barred_skus={"BATTERY"})]
    assert_rejected(route(order_of(("BATTERY", 1)), warehouses))


def test_never_ships_from_an_inactive_warehouse():
    warehouses = [
        Warehouse("WH-A", "10000", {"MUG": 9}, active=False),
        Warehouse("WH-B", "10900", {"MUG": 9}),
    ]
    assert shipped(route(order_of(("MUG", 2)), warehouses)) == [("WH-B", {"MUG": 2})]


def test_adds_up_lines_with_the_same_sku():
    warehouses = [Warehouse("WH-A", "10001", {"MUG": 4}), Warehouse("WH-B", "10002", {"MUG": 4})]
    result = route(order_of(("MUG", 2), ("MUG", 3)), warehouses)
    assert shipped(result) == [("WH-A", {"MUG": 4}), ("WH-B", {"MUG": 1})]


def test_ships_nothing_for_a_quantity_of_zero():
    warehouses = [Warehouse("WH-A", "10001", {"MUG": 9, "TEA": 9})]
    assert shipped(route(order_of(("MUG", 1), ("TEA", 0)), warehouses)) == [("WH-A", {"MUG": 1})]
    assert shipped(route(order_of(("KETTLE", 0)), warehouses)) == []


def test_leaves_the_order_and_the_warehouses_unchanged():
    order = order_of(("MUG", 3))
    warehouses = [Warehouse("WH-A", "10900", {"MUG": 9}), Warehouse("WH-B", "10001", {"MUG": 1})]
    before = deepcopy((order, warehouses))
    route(order, warehouses)
    assert (order, warehouses) == before


def test_verifies_tax_once_for_a_routed_order_and_returns_the_result(tax_calls):
    order = order_of(("MUG", 2))
    result = route(order, three_with_one_mug_each())
    assert result["status"] == "ROUTED"
    assert tax_calls == [order]
    assert result["metadata"]["tax_verification"] == {"verified": False, "receipt": "R-77"}


def test_verifies_tax_once_for_a_rejected_order_and_returns_the_result(tax_calls):
    order = order_of(("TEA", 1))
    result = route(order, three_with_one_mug_each())
    assert_rejected(result)
    assert tax_calls == [order]
    assert result["metadata"]["tax_verification"] == {"verified": False, "receipt": "R-77"}


def test_refuses_a_negative_line_before_any_other_check(tax_calls):
    for warehouses in (three_with_one_mug_each(), []):
        with pytest.raises(ValueError, match="invalid physical quantity"):
            route(order_of(("MUG", 2), ("MUG", -1)), warehouses)
    assert tax_calls == []


def test_refuses_negative_stock_that_the_order_would_never_touch(tax_calls):
    for active in (True, False):
        faulty = Warehouse("WH-Z", "99999", {"TEA": -1}, active=active)
        with pytest.raises(ValueError, match="invalid physical quantity"):
            route(order_of(("MUG", 1)), [*three_with_one_mug_each(), faulty])
    assert tax_calls == []


def test_refuses_to_route_without_an_active_warehouse(tax_calls):
    for warehouses in ([], [Warehouse("WH-A", "10000", {"MUG": 9}, active=False)]):
        with pytest.raises(RuntimeError, match="no active warehouse available"):
            route(order_of(("MUG", 1)), warehouses)
    assert tax_calls == []
