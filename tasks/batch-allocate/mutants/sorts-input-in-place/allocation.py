from datetime import date


def allocate(batches: list[dict], orders: list[dict], today: date) -> dict:
    """Allocate batches of stock to orders, first-expired, first-out."""
    _check_quantities(batches, orders)
    batches.sort(key=_picking_order)
    remaining = {batch["id"]: batch["quantity"] for batch in batches}
    allocations = []
    unfilled = []

    for order in orders:
        usable = [batch["id"] for batch in batches if _is_usable(batch, order, today)]
        needed = order["quantity"]
        if sum(remaining[batch_id] for batch_id in usable) < needed:
            unfilled.append(order["id"])
            continue
        for batch_id in usable:
            taken = min(needed, remaining[batch_id])
            if taken == 0:
                continue
            remaining[batch_id] -= taken
            needed -= taken
            allocations.append({"order_id": order["id"], "batch_id": batch_id, "quantity": taken})

    return {"allocations": allocations, "unfilled": unfilled, "remaining": remaining}


def _check_quantities(batches, orders):
    for batch in batches:
        if batch["quantity"] < 0:
            raise ValueError(f"invalid quantity in batch {batch['id']}")
    for order in orders:
        if order["quantity"] <= 0:
            raise ValueError(f"invalid quantity in order {order['id']}")


def _picking_order(batch):
    return (batch["expires"] is None, batch["expires"], batch["received"], batch["id"])


def _is_usable(batch, order, today):
    if batch["sku"] != order["sku"]:
        return False
    if batch["expires"] is None:
        return True
    return (batch["expires"] - today).days >= order.get("min_days_left", 0)
