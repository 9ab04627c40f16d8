from copy import deepcopy
from datetime import date, timedelta

import pytest

from allocation import allocate

TODAY = date(2025, 3, 10)


def batch(batch_id, quantity, days_left, days_held=10, sku="MILK"):
    return {
        "id": batch_id,
        "sku": sku,
        "quantity": quantity,
        "expires": None if days_left is None else TODAY + timedelta(days=days_left),
        "received": TODAY - timedelta(days=days_held),
    }


def order(order_id, quantity, sku="MILK", **extra):
    return {"id": order_id, "sku": sku, "quantity": quantity, **extra}


def picks(batches, *orders):
    allocations = allocate(batches, list(orders), TODAY)["allocations"]
    return [(entry["order_id"], entry["batch_id"], entry["quantity"]) for entry in allocations]


def test_reports_allocations_unfilled_orders_and_remaining_stock():
    assert allocate([batch("B1", 10, 5)], [order("O1", 4)], TODAY) == {
        "allocations": [{"order_id": "O1", "batch_id": "B1", "quantity": 4}],
        "unfilled": [],
        "remaining": {"B1": 6},
    }


def test_takes_the_first_to_expire_even_if_it_arrived_last():
    batches = [batch("B1", 5, 9, days_held=20), batch("B2", 5, 2, days_held=1)]
    assert picks(batches, order("O1", 3)) == [("O1", "B2", 3)]


def test_empties_each_batch_before_opening_the_next():
    batches = [batch("B1", 5, 9), batch("B2", 2, 1), batch("B3", 3, 4)]
    assert picks(batches, order("O1", 6)) == [("O1", "B2", 2), ("O1", "B3", 3), ("O1", "B1", 1)]


def test_takes_only_the_ordered_sku():
    batches = [batch("B1", 5, 1, sku="EGGS"), batch("B2", 5, 9)]
    assert picks(batches, order("O1", 2)) == [("O1", "B2", 2)]


def test_breaks_an_expiry_tie_by_earliest_receipt():
    for days_left in (5, None):
        batches = [batch("B1", 5, days_left, days_held=1), batch("B2", 5, days_left, days_held=8)]
        assert picks(batches, order("O1", 2)) == [("O1", "B2", 2)]


def test_breaks_a_full_tie_by_lowest_id_as_a_string():
    batches = [batch("B2", 1, 5), batch("B10", 1, 5), batch("B3", 1, 5)]
    assert picks(batches, order("O1", 2)) == [("O1", "B10", 1), ("O1", "B2", 1)]


def test_leaves_goods_that_never_expire_until_last():
    batches = [batch("B1", 5, None), batch("B2", 2, 900)]
    assert picks(batches, order("O1", 3)) == [("O1", "B2", 2), ("O1", "B1", 1)]


def test_skips_a_batch_that_expired_yesterday():
    assert picks([batch("B1", 5, -1), batch("B2", 5, 9)], order("O1", 2)) == [("O1", "B2", 2)]


def test_uses_a_batch_that_expires_today():
    assert picks([batch("B1", 5, 0)], order("O1", 2)) == [("O1", "B1", 2)]


def test_needs_at_least_the_days_left_that_the_order_asks_for():
    batches = [batch("B1", 5, 2), batch("B2", 1, 3), batch("B3", 5, None)]
    assert picks(batches, order("O1", 2, min_days_left=3)) == [("O1", "B2", 1), ("O1", "B3", 1)]


def test_offers_a_batch_too_old_for_one_order_to_the_next():
    batches = [batch("B1", 5, 2), batch("B2", 5, 9)]
    orders = [order("O1", 1, min_days_left=5), order("O2", 1)]
    assert picks(batches, *orders) == [("O1", "B2", 1), ("O2", "B1", 1)]


def test_serves_orders_as_given_from_what_earlier_ones_left():
    batches = [batch("B1", 5, 2), batch("B2", 2, 9)]
    orders = [order("O2", 4), order("O1", 3)]
    assert picks(batches, *orders) == [("O2", "B1", 4), ("O1", "B1", 1), ("O1", "B2", 2)]


def test_takes_nothing_for_a_short_order_and_serves_the_next():
    batches = [batch("B1", 5, 2), batch("B2", 9, -1)]
    result = allocate(batches, [order("O1", 6), order("O2", 4)], TODAY)
    assert result["unfilled"] == ["O1"]
    assert result["allocations"] == [{"order_id": "O2", "batch_id": "B1", "quantity": 4}]


def test_lists_every_order_as_unfilled_when_there_is_no_stock():
    result = allocate([], [order("O2", 1), order("O1", 1)], TODAY)
    assert result == {"allocations": [], "unfilled": ["O2", "O1"], "remaining": {}}


def test_records_no_allocation_from_an_empty_batch():
    assert picks([batch("B1", 0, 1), batch("B2", 5, 9)], order("O1", 2)) == [("O1", "B2", 2)]


def test_reports_emptied_and_expired_batches_as_remaining():
    result = allocate([batch("B1", 2, 1), batch("B2", 7, -3)], [order("O1", 2)], TODAY)
    assert result["remaining"] == {"B1": 0, "B2": 7}


def test_leaves_its_inputs_unchanged():
    batches = [batch("B1", 5, 9), batch("B2", 5, 2)]
    orders = [order("O2", 7), order("O1", 9)]
    before = deepcopy((batches, orders))
    allocate(batches, orders, TODAY)
    assert (batches, orders) == before


def test_refuses_a_negative_batch_that_no_order_could_use():
    with pytest.raises(ValueError, match="invalid quantity") as error:
        allocate([batch("B1", 5, 9), batch("B2", -1, -4, sku="EGGS")], [order("O1", 1)], TODAY)
    assert "B2" in str(error.value)


def test_refuses_an_order_for_zero_or_less():
    for quantity in (0, -2):
        with pytest.raises(ValueError, match="invalid quantity") as error:
            allocate([batch("B1", 5, 9)], [order("O1", 1), order("O2", quantity)], TODAY)
        assert "O2" in str(error.value)
